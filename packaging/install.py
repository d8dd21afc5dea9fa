# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`make install`. Its settings come in the environment, and docs/install.md describes them."""

import compileall
import os
import site
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import completion
import dkms
import manual
from layout import File, Layout
from softhca import Error, __version__, host, installation, privilege
from softhca.vm import kconfig
from softhca.vm.modules import CHECKOUT, SOFTHCA

# The command, and all that `softhca vm` builds.
_SOURCES = (*SOFTHCA.sources, "provider", "rdma_sim/mthca", "rdma_sim/user_types.h",
            "tools/softhca", "tools/lib")
_LEFT_BY_BUILDS = ("*.o", "*.pyc", ".*")


def main() -> None:
    root = Path(os.path.abspath(os.environ.get("DESTDIR") or "/"))
    prefix = _absolute("PREFIX", os.environ["PREFIX"] or "/")
    module = os.environ.get("MODULE", "yes")
    if module not in ("yes", "no"):
        raise Error(f"MODULE is yes or no, not {module!r}")
    use_dkms = module == "yes" and root == Path("/")
    if use_dkms:
        privilege.require_root("installing")
    kernels = dkms.kernels() if use_dkms else []

    os.umask(0o022)
    layout = Layout(root, prefix / "share/softhca")
    _add_command(layout, prefix)
    if module == "yes":
        _add_module(layout)
    with tempfile.TemporaryDirectory(prefix="softhca-install-") as scratch:
        builder = _Builder(Path(scratch))
        verbs_config = _add_provider(layout, builder)
        _add_rmpp(layout, builder, prefix)

    layout.write()
    # Users cannot write these themselves, and a guest would take seconds to do without.
    compileall.compile_dir(layout.staged(layout.home / "tools/lib"), quiet=1,
                           ddir=layout.home / "tools/lib")
    if verbs_config:
        host.run(CHECKOUT / "provider/register.sh", "add", layout.staged(verbs_config))
    if use_dkms:
        dkms.install(kernels)
    host.progress(f"version {__version__} is installed in {layout.staged(prefix)}"
                  + "".join(f", without {part}" for part in builder.left_out))


def _absolute(variable: str, value: str) -> Path:
    if not value.startswith("/"):
        raise Error(f"{variable} must be an absolute path, not {value!r}")
    return Path(os.path.normpath("/" + value.lstrip("/")))


def _add_sources(layout: Layout, sources: Iterable[str], destination: Path) -> None:
    for source in sources:
        for path in (CHECKOUT / source, *(CHECKOUT / source).rglob("*")):
            if path.is_file() and not any(map(path.match, _LEFT_BY_BUILDS)):
                layout.files[destination / path.relative_to(CHECKOUT)] = File.copy(path)


def _add_command(layout: Layout, prefix: Path) -> None:
    _add_sources(layout, _SOURCES, layout.home)
    command = layout.home / "tools/softhca"
    script = layout.files[command].content.partition(b"\n")[2]
    layout.files[command] = File(os.fsencode(f"#!{sys.executable}\n") + script, executable=True)
    layout.links[prefix / "bin/softhca"] = command
    layout.links[_python_directory(prefix) / "softhca"] = layout.home / "tools/lib/softhca"

    for name, page in manual.command_pages().items():
        layout.files[prefix / f"share/man/man1/{name}.1"] = File(page.encode())
    layout.files[prefix / "share/man/man7/softhca.7"] = _filled("softhca.7")
    layout.files[prefix / "share/bash-completion/completions/softhca"] = File(
        completion.script().encode())


def _python_directory(prefix: Path) -> Path:
    """One that the interpreter searches: under the prefix, if it has one there."""
    if given := os.environ.get("PYTHON_DIR"):
        return _absolute("PYTHON_DIR", given)
    searched = [Path(folder) for folder in site.getsitepackages()]
    return next((each for each in searched if each.is_relative_to(prefix / "lib")), searched[0])


def _filled(template: str) -> File:
    text = Path(__file__).with_name(template).read_text()
    options = " ".join(f"CONFIG_{name}" for name in kconfig.NEEDS["softhca needs"])
    return File(text.replace("@VERSION@", __version__).replace("@OPTIONS@", options).encode())


def _add_module(layout: Layout) -> None:
    _add_sources(layout, SOFTHCA.sources, dkms.SOURCE)
    layout.files[dkms.SOURCE / "dkms.conf"] = _filled("dkms.conf")
    layout.trees.append(dkms.SOURCE)
    layout.registrations.append(f"module {dkms.MODULE}")


class _Builder:
    """Runs the project's rules elsewhere, so that root leaves nothing in a checkout or a cache."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.left_out: list[str] = []
        os.environ.update(XDG_CACHE_HOME=str(directory / "cache"), PYTHONDONTWRITEBYTECODE="1")
        (directory / "build").mkdir()
        for name in ("kmod", "provider", "tools", "build/rdma-core-headers"):
            if (CHECKOUT / name).exists():
                (directory / name).symlink_to(CHECKOUT / name)

    def attempt(self, part: str, rules: str, *arguments: str) -> bool:
        host.progress(f"building {part}")
        try:
            host.make(self.directory, "-f", rules, f"PYTHON={sys.executable}", *arguments)
        except Error as error:
            reason = "\n".join(str(error).splitlines()[1:9])
            host.progress(f"{part} cannot be built, and is left out:\n{reason}")
            self.left_out.append(part)
            return False
        return True


def _add_built(layout: Layout, built: Path, destination: Path) -> None:
    layout.files[destination] = File.copy(built)
    layout.links[layout.home / installation.LINKS / built.name] = destination


def _add_provider(layout: Layout, builder: _Builder) -> Path | None:
    """Return the folder of libibverbs' configuration, where the provider must be registered."""
    if not builder.attempt("the provider", "provider/rules.mk", "DESTDIR=stage",
                           "install-provider"):
        return None
    stage = builder.directory / "stage"
    library, driver = next(stage.rglob("*.so")), next(stage.rglob("*.driver"))
    destination, config = "/" / library.relative_to(stage), "/" / driver.parent.relative_to(stage)
    _add_built(layout, library, destination)
    layout.replaceable.append(destination)
    layout.folders.append(config)
    layout.registrations.append(f"provider {config}")
    return config


def _add_rmpp(layout: Layout, builder: _Builder, prefix: Path) -> None:
    target = "build/tools/softhca-rmpp"
    program = builder.directory / target
    if builder.attempt(program.name, "tools/rmpp/rules.mk", target):
        _add_built(layout, program, prefix / "bin" / program.name)
        page = manual.page_from_help(program.name, "send checked RMPP messages between two ports",
                                     host.run(program, "--help"))
        layout.files[prefix / f"share/man/man1/{program.name}.1"] = File(page.encode())


if __name__ == "__main__":
    try:
        main()
    except (Error, OSError) as error:
        sys.exit(f"softhca: {error}")
