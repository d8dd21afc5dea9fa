# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building the checkout's libibverbs provider, and making a guest's programs use it.

Run as a module, it prints where rdma-core's private headers are. They are taken from the source
that RDMA_CORE_SOURCE names, or else from Debian's.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from softhca import Error, cache, host, installation
from softhca.debian import Archive
from softhca.vm.modules import CHECKOUT

# rdma-core 44 to 56 have this private ABI, and Debian 13 has the source of one of them.
_ABI = 34
_SOURCE_SUITE = "trixie"
_SUFFIX = f"-rdmav{_ABI}.so"
_LIBRARY = f"libsofthca{_SUFFIX}"
_VERBS_H = "usr/include/infiniband/verbs.h"

_PRIVATE_HEADERS = {
    "infiniband": ("libibverbs", ["driver.h", "kern-abi.h", "cmd_ioctl.h"]),
    "ccan": ("ccan", ["*.h"]),
    "util": ("util", ["compiler.h"]),
    "rdma": ("kernel-headers/rdma", ["*.h"]),
    "linux": ("kernel-headers/linux", ["stddef.h"]),
}
_CONFIG = {"IBVERBS_PABI_VERSION": _ABI, "HAVE_TYPEOF": 1, "HAVE_STATEMENT_EXPR": 1,
           "HAVE_BUILTIN_TYPES_COMPATIBLE_P": 1, "HAVE_ISBLANK": 1}


def build(root: Path = Path("/"), make: Callable[..., str] = host.make) -> Path:
    """Return the provider for the libibverbs under `root`, compiled with that system's `make`.

    Each state of the sources has its own file, so a later build cannot change it under a guest.
    """
    if root == Path("/") and (installed := installation.find(_LIBRARY)):
        return installed
    if not (root / _VERBS_H).exists():
        raise Error("the provider needs the package libibverbs-dev; --provider stock does not")
    inputs = [root / _VERBS_H, CHECKOUT / "kmod/abi.h", *sorted(CHECKOUT.glob("provider/*"))]
    key = cache.digest(repr([(path.name, path.read_bytes()) for path in inputs if path.is_file()]))

    def fill(directory: Path) -> None:
        # make is given only relative paths, since it cannot quote others.
        (directory / "include").symlink_to(headers())
        for name in ("kmod", "provider"):
            (directory / name).symlink_to(CHECKOUT / name)
        host.progress("building the provider")
        make(directory, "-f", "provider/rules.mk", "CC=gcc", "PROVIDER_OUT=.",
             "RDMA_CORE_HEADERS=include", "provider")

    return cache.entry(cache.root() / "providers" / key, fill) / _LIBRARY


def environment(path: Path) -> dict[str, str]:
    """The variables that make libibverbs load a provider ahead of those that are installed."""
    if ":" in str(path) or ";" in str(path):
        raise Error(f"libibverbs cannot load a provider from a path with ':' or ';': {path}")
    return {"RDMAV_DRIVERS": str(path).removesuffix(_SUFFIX)}


def headers() -> Path:
    """Return an include directory with what a provider needs and libibverbs-dev lacks."""
    name = f"rdma-core-headers-{_ABI}"
    if given := os.environ.get("RDMA_CORE_SOURCE"):
        source = Path(given).resolve()
        return cache.entry(cache.root() / f"{name}-{cache.digest(str(source))}",
                           partial(_take_headers, source))
    return cache.entry(cache.root() / name, _fetch_headers)


def _fetch_headers(include: Path) -> None:
    if not Path("/etc/debian_version").exists():
        raise Error("the provider needs rdma-core's source: name its folder in RDMA_CORE_SOURCE")
    with tempfile.TemporaryDirectory(dir=include) as source:
        Archive(_SOURCE_SUITE, source=True).unpack_source("rdma-core", Path(source))
        _take_headers(Path(source), include)


def _take_headers(source: Path, include: Path) -> None:
    recipe = source / "CMakeLists.txt"
    if not recipe.exists() or f'set(IBVERBS_PABI_VERSION "{_ABI}")' not in recipe.read_text():
        raise Error(f"{source} is not the source of an rdma-core with private ABI {_ABI}")
    for name, (folder, patterns) in _PRIVATE_HEADERS.items():
        (include / name).mkdir()
        for pattern in patterns:
            for header in (source / folder).glob(pattern):
                shutil.copy(header, include / name)
    (include / "kernel-abi").mkdir()
    for name in ("ib_user_verbs.h", "rdma_user_rxe.h"):
        host.run(sys.executable, source / "buildlib/make_abi_structs.py",
                 include / "rdma" / name, include / "kernel-abi" / name)
    (include / "config.h").write_text(
        "".join(f"#define {name} {value}\n" for name, value in _CONFIG.items()))


if __name__ == "__main__":
    try:
        print(headers())
    except Error as error:
        sys.exit(f"softhca: {error}")
