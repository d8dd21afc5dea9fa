# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A throw-away Debian 12, to install things in and to boot.

Compilers are too slow in an emulated guest, so its commands can also run on the host: in a chroot,
with mounts and processes of their own, and without the capability to load a module.
"""

import os
import shutil
import tempfile
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import CHECKOUT
from softhca import cache, host
from softhca.debian import Archive
from softhca.lab.shell import Shell
from softhca.vm import console, qemu
from softhca.vm.guest import Guest
from softhca.vm.kernel import Kernel

# The headers of Linux 6.1 wait there, to be installed later.
LATE_HEADERS = "/srv/headers"
CLONE = "/srv/checkout"

_PACKAGES = ("linux-image-6.12-amd64", "linux-headers-6.12-amd64", "linux-image-amd64",
             # What docs/install.md asks for
             "make", "gcc", "libc6-dev", "python3", "dkms", "pkgconf", "libibverbs-dev",
             "libibumad-dev", "iproute2", "ibverbs-providers", "opensm",
             # What the tests run
             "git", "mount", "rdmacm-utils", "infiniband-diags", "python3-pytest")
# depmod reads every module, which takes an emulated guest too long with all of them.
_UNUSED_MODULES = ("drivers/*", "fs/*", "sound/*", "net/*", "arch/x86/kvm/*")
_USED_MODULES = ("drivers/infiniband/core/*", "drivers/infiniband/ulp/ipoib/*", "drivers/virtio/*",
                 "drivers/char/virtio_console.*", "drivers/net/veth.*", "drivers/net/dummy.*",
                 "fs/9p/*", "fs/netfs/*", "fs/fscache/*", "fs/overlayfs/*", "fs/configfs/*",
                 "net/9p/*", "net/bridge/*", "net/802/*", "net/llc/*", "net/ipv?/*udp_tunnel.*")
_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LC_ALL": "C.UTF-8", "HOME": "/root",
                "DEBIAN_FRONTEND": "noninteractive", "INITRD": "No"}

# This also moves the kernel's own threads, whose modprobe loads modules on demand.
_BECOME_ROOT = """
for each in dev proc run sys; do mount --rbind /$each $each; done
mount -t tmpfs tmp tmp
mkdir tmp/old
pivot_root . tmp/old
umount --lazy /tmp/old
"""


class _InstalledKernel(Kernel):
    @property
    def headers(self):
        """The system's own link to them is absolute."""
        return self.root / f"usr/src/linux-headers-{self.release}"


@dataclass(frozen=True)
class System:
    root: Path

    def run(self, *argv):
        """Like host.run()."""
        proxies = {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
        return host.run("unshare", "--pid", "--kill-child", "--uts", "--ipc", f"--root={self.root}",
                        "--mount-proc", "setpriv", "--bounding-set=-sys_module,-sys_boot",
                        "env", "-i", *map("=".join, (_ENVIRONMENT | proxies).items()), *argv)

    def sh(self, script, *arguments):
        return self.run("sh", "-ec", script, "sh", *arguments)

    def apt_get(self, *arguments):
        return self.run("apt-get", "-qy", "--no-install-recommends", *arguments)

    def clone(self):
        """Make CLONE a git clone of our checkout, with its changes committed."""
        with tempfile.TemporaryDirectory() as origin:
            git = ["git", f"--git-dir={origin}", f"--work-tree={CHECKOUT}",
                   "-c", "user.name=softhca", "-c", "user.email="]
            for step in (["init"], ["add", "--all"], ["commit", "--message=checkout"]):
                host.run(*git, *step, cwd=CHECKOUT)
            host.run("git", "clone", f"file://{origin}", f"{self.root}{CLONE}")

    def install_packages(self, folder, pattern, *options):
        copy = shutil.copytree(folder, self.root / "srv/packages")
        self.apt_get("install", *options, *(f"/srv/packages/{deb.name}"
                                            for deb in copy.glob(pattern)))
        shutil.rmtree(copy)

    def release(self, series):
        return next(self.root.glob(f"lib/modules/{series}.*")).name

    @contextmanager
    def boot(self, series):
        """A Shell in a guest that runs this system's kernel, and has no other files than its."""
        kernel = _InstalledKernel(series, self.root, self.release(series))
        with Guest(qemu.Machine(kernel, directory=self.root)) as guest:
            guest.environment = dict(_ENVIRONMENT)
            # No file is in its cache yet, and Python starts afresh for each command.
            guest.slowdown = 5
            shell = Shell(guest)
            # The agent imports what it needs for namespaces on first use, from our checkout.
            shell.inside("none").run("true", check=False)
            shell.sh(_BECOME_ROOT)
            yield shell
            shell.run("sync")
            console.check(guest.kernel_log())


def minimal(directory):
    """A new System in `directory`, with apt and no more, for the length of a `with` block."""
    return _copy(_minimal_root(), directory)


def fresh(directory):
    """The same, with two kernels and all that installing softhca needs."""
    return _copy(_cached_root((_PACKAGES, _UNUSED_MODULES, _USED_MODULES), _equip), directory)


@contextmanager
def _copy(original, directory):
    try:
        yield _duplicate(original, directory)
    finally:
        host.run("rm", "-rf", "--one-file-system", directory)


def _duplicate(original, directory):
    host.run("cp", "--archive", "--reflink=auto", "--no-target-directory", original, directory)
    shutil.copy("/etc/resolv.conf", directory / "etc")
    return System(directory)


def _cached_root(settings, make):
    return cache.entry(cache.root() / "systems" / cache.digest(repr(settings)),
                       lambda entry: make(entry / "root")) / "root"


def _minimal_root():
    return _cached_root((_UNUSED_MODULES, _USED_MODULES), _bootstrap)


def _bootstrap(root):
    filters = [f"--dpkgopt=path-{verb}=*/lib/modules/*/kernel/{pattern}"
               for verb, patterns in (("exclude", _UNUSED_MODULES), ("include", _USED_MODULES))
               for pattern in patterns]
    host.run("unshare", "--mount", host.require("mmdebstrap", "mmdebstrap"), "--mode=root",
             "--variant=apt", "--dpkgopt=force-unsafe-io", *filters,
             "bookworm", root, *Archive().sources())
    # No package may start its daemon.
    System(root).sh('printf "#!/bin/sh\\nexit 101\\n" >"$1"; chmod +x "$1"',
                    "/usr/sbin/policy-rc.d")


def _equip(root):
    system = _duplicate(_minimal_root(), root)
    system.apt_get("update")
    system.apt_get("install", *_PACKAGES)
    system.apt_get("clean")
    system.run("mkdir", "-p", f"{LATE_HEADERS}/partial")
    system.apt_get("install", "--download-only", f"-oDir::Cache::Archives={LATE_HEADERS}",
                   f"linux-headers-{system.release('6.1')}")


def listing(root):
    """Every path below `root`, with its mode and a checksum of its contents or its target."""
    def describe(path):
        content = (os.fsencode(os.readlink(path)) if path.is_symlink()
                   else path.read_bytes() if path.is_file() else b"")
        return path.lstat().st_mode, zlib.crc32(content)

    return {str(Path(folder, name).relative_to(root)): describe(Path(folder, name))
            for folder, folders, files in os.walk(root) for name in (*folders, *files)}
