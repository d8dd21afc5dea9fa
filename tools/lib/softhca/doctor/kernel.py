# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whether the running kernel has the module, or can build and load it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from softhca import Error, host
from softhca.doctor import CannotCheck
from softhca.problem import Problem
from softhca.sysfs import read

_RELEASE = os.uname().release
_HEADERS = Path("/lib/modules", _RELEASE, "build")
_CORE = ("ib_core", "ib_uverbs", "rdma_ucm")
_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")


def core() -> Iterator[Problem]:
    if missing := [module for module in _CORE if not _is_available(module)]:
        yield Problem(f"Linux {_RELEASE} lacks {', '.join(missing)}",
                      f"install the rest of its modules (linux-modules-extra-{_RELEASE} on Ubuntu, "
                      "kernel-modules on Fedora), boot another kernel, or use `softhca vm`")


def module() -> Iterator[Problem]:
    if _is_available("softhca"):
        return
    if not (_HEADERS / "Makefile").exists():
        yield Problem(f"the headers of Linux {_RELEASE} are missing, so softhca.ko is not built",
                      f"install linux-headers-{_RELEASE} (kernel-devel on Fedora), then run "
                      "`sudo dkms autoinstall`")
    else:
        yield Problem(f"softhca.ko is not installed for Linux {_RELEASE}",
                      "run `sudo dkms autoinstall`, or `sudo make install` if `dkms status` does "
                      "not list softhca")


def signature() -> Iterator[Problem]:
    if _is_loaded("softhca") or not (demand := _demand_for_signatures()):
        return
    signer = _field("softhca", "signer")
    if signer and os.geteuid():
        raise CannotCheck(f"{demand}, and only root can see whether the module's key is trusted")
    if not signer or signer not in _text(Path("/proc/keys")):
        fault = f"the kernel does not trust its key, {signer!r}" if signer else "it is not signed"
        yield Problem(f"{demand}, and softhca.ko cannot load: {fault}",
                      "enrol the key of DKMS with `sudo mokutil --import /var/lib/dkms/mok.pub` "
                      "and reboot, or use `softhca vm`")


def _demand_for_signatures() -> str | None:
    if _text(Path("/sys/module/module/parameters/sig_enforce")) == "Y":
        rule = "the kernel takes only signed modules"
    elif "[none]" not in (_text(Path("/sys/kernel/security/lockdown")) or "[none]"):
        rule = "the kernel is locked down"
    else:
        return None
    # Four bytes of attributes come before an EFI variable's value.
    return f"Secure Boot is on, so {rule}" if _text(_SECURE_BOOT).endswith("\x01") else rule


def _is_loaded(name: str) -> bool:
    return Path("/sys/module", name).exists()


def _is_available(name: str) -> bool:
    return _is_loaded(name) or bool(_field(name, "filename"))


def _field(name: str, field: str) -> str:
    modinfo = host.require("modinfo", "kmod")
    with suppress(Error):
        return host.run(modinfo, "-F", field, name, cwd=Path("/")).strip()
    return ""


def _text(path: Path) -> str:
    with suppress(OSError):
        return read(path)
    return ""
