# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Having DKMS build and install the module on this machine."""

import os
import subprocess
from pathlib import Path

from softhca import Error, __version__, host

MODULE = f"softhca/{__version__}"
SOURCE = Path(f"/usr/src/softhca-{__version__}")

_KERNELS = Path("/lib/modules")
_EXCLUDED_BY_DKMS_CONF = 77


def kernels() -> list[str]:
    """Those that have headers. The running one must, unless it is the host's of a chroot."""
    host.require("dkms", "dkms")
    found = sorted(path.parents[1].name for path in _KERNELS.glob("*/build/Makefile"))
    running = os.uname().release
    if not found or running not in found and (_KERNELS / running).exists():
        raise Error(f"the headers of Linux {running} are missing: install linux-headers-{running} "
                    f"or kernel-devel-{running}, or leave the module out with MODULE=no")
    return found


def install(releases: list[str]) -> None:
    """A failure is fatal only for the running kernel, or when no kernel is left."""
    host.run("dkms", "add", MODULE)
    served = [release for release in releases if _install_for(release)]
    running = os.uname().release
    if not served or running in releases and running not in served:
        raise Error("the module is not installed; the rest is, and `make uninstall` removes it")
    host.progress(f"the module is installed for Linux {', '.join(served)}")
    if Path("/sys/module/softhca").exists():
        host.progress("an earlier module is loaded, and stays so until: rmmod softhca")


def _install_for(release: str) -> bool:
    host.progress(f"building the module for Linux {release}")
    status = subprocess.call(["dkms", "install", MODULE, "-k", release], env=host.environment())
    if status == _EXCLUDED_BY_DKMS_CONF:
        host.progress(f"Linux {release} is too old or lacks an option; see {SOURCE}/dkms.conf")
    elif status:
        host.progress(f"DKMS failed for Linux {release}")
    return not status
