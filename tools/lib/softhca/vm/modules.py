# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building the checkout's kernel modules, and making them known to modprobe."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softhca import Error, cache, host
from softhca.vm import plain_paths
from softhca.vm.kernel import Kernel

# Or the copy of its sources that `make install` has made
CHECKOUT = Path(__file__).resolve().parents[4]

# Nothing in a guest reads a module's BTF, so pahole is not needed, nor a warning that it is absent.
_WITHOUT_BTF = ("CONFIG_DEBUG_INFO_BTF_MODULES=", "PAHOLE_VERSION=$(CONFIG_PAHOLE_VERSION)")


@dataclass(frozen=True)
class Recipe:
    """Where a module's Kbuild is, and all that it reads, relative to the checkout."""

    name: str
    directory: str
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Module:
    """A built module. It is held in memory, so a later build cannot change it under a guest."""

    name: str
    image: bytes
    dependencies_and_aliases: str


SOFTHCA = Recipe("softhca", ".", ("Kbuild", "kmod", "netdev", "rdma_sim/hca"))
SOFTHCA_TEST = Recipe("softhca_test", "tests/kmod", ("tests/kmod",))


def build(recipe: Recipe, kernel: Kernel) -> Module:
    """Bring a module up to date in a copy of its sources, so that the checkout stays clean."""
    tree = kernel.root / "builds" / f"{recipe.name}-{cache.digest(str(CHECKOUT))}"
    built = tree / recipe.directory / f"{recipe.name}.ko"
    stripped = tree / "up-to-date"
    with cache.locked(tree):
        if mirror(recipe, tree, invalidate=stripped) or not stripped.exists():
            host.progress(f"building {built.name} for {kernel.release}")
            sys.stderr.write(kbuild(recipe, kernel, tree))
            partial = tree / "stripping"
            kernel.strip(built, partial)
            partial.rename(stripped)
        modinfo = host.require("modinfo", "kmod")
        fields = [host.run(modinfo, "-F", field, built) for field in ("depends", "alias")]
        return Module(recipe.name, stripped.read_bytes(), "".join(fields))


def mirror(recipe: Recipe, tree: Path, invalidate: Path | None = None) -> bool:
    """Make `tree` hold the recipe's sources, touching only what changed; say if anything did.

    `invalidate` is removed before the first change, so an interrupted build is never trusted.
    """
    wanted = {str(path.relative_to(CHECKOUT)): path.read_bytes()
              for source in recipe.sources
              for path in (CHECKOUT / source, *(CHECKOUT / source).rglob("*")) if path.is_file()}
    manifest = tree / "manifest"
    gone = set(manifest.read_text().splitlines() if manifest.exists() else ()) - set(wanted)
    changed = [name for name, text in wanted.items()
               if not (tree / name).exists() or (tree / name).read_bytes() != text]
    if not gone and not changed:
        return False
    if invalidate:
        invalidate.unlink(missing_ok=True)
    for name in gone:
        (tree / name).unlink(missing_ok=True)
    for name in changed:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(wanted[name])
    manifest.write_text("\n".join(wanted))
    return True


def kbuild(recipe: Recipe, kernel: Kernel, tree: Path, *arguments: str) -> str:
    """Run Kbuild on a mirror. Its messages, returned or raised, name the checkout's files."""
    with plain_paths.for_kbuild(kernel, tree) as (kernel, tree):
        try:
            output = kernel.make(f"M={tree / recipe.directory}", *_WITHOUT_BTF, *arguments,
                                 "modules")
        except Error as error:
            raise Error(str(error).replace(f"{tree}/", f"{CHECKOUT}/")) from None
    return output.replace(f"{tree}/", f"{CHECKOUT}/")


def index(kernel: Kernel, modules: Sequence[Module]) -> Path:
    """Return a /lib/modules/RELEASE whose indexes also list `modules`, under extra/.

    depmod takes seconds, so its result is kept for as long as dependencies and aliases stay the
    same. The guest supplies extra/ itself.
    """
    if not modules:
        return kernel.modules
    relative = kernel.modules.relative_to(kernel.root)

    def fill(root: Path) -> None:
        extra = root / relative / "extra"
        extra.mkdir(parents=True)
        for path in kernel.modules.iterdir():
            if path.is_dir():
                (root / relative / path.name).symlink_to(path)
            else:
                shutil.copy(path, root / relative)
        for module in modules:
            (extra / f"{module.name}.ko").write_bytes(module.image)
        host.run(host.require("depmod", "kmod"), "--basedir", root, kernel.release)
        shutil.rmtree(extra)

    key = cache.digest(repr([(each.name, each.dependencies_and_aliases) for each in modules]))
    return cache.entry(kernel.root / "indexes" / key, fill) / relative
