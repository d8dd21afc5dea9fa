# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`make install` and `make uninstall` with a DESTDIR, which never touch this machine."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT
from harness.system import listing
from softhca import __version__, host

COMMANDS = sorted(path.stem for path in CHECKOUT.glob("tools/lib/softhca/commands/[!_]*.py"))
PREFIX = "opt/it's a, \"prefix\""
NO_COMPILER = "CC=false"

COMPLETE = """
. "$1"
shift
COMP_WORDS=(softhca "$@") COMP_CWORD=$#
_softhca
echo "${COMPREPLY[@]}"
"""


def make(target, stage, *settings):
    return subprocess.run(["make", "-s", "-C", CHECKOUT, target, f"DESTDIR={stage}", *settings],
                          env=host.environment(), capture_output=True, text=True, umask=0o077)


def succeed(*arguments):
    result = make(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = tmp_path_factory.mktemp("install") / "a stage"
    succeed("install", stage, f"PREFIX=/{PREFIX}", "PYTHON_DIR=/python", "CFLAGS=-O0")
    return stage


def test_command_and_package_work_from_the_installation_and_build_nothing(stage, tmp_path):
    environment = {"PYTHONPATH": stage / "python", "XDG_CACHE_HOME": tmp_path}

    def output(*argv):
        return subprocess.check_output(argv, env=environment, cwd=tmp_path, text=True).splitlines()

    assert output(stage / PREFIX / "bin/softhca", "--version") == [f"softhca {__version__}"]
    assert output(sys.executable, "-c", "from softhca.vm import modules, provider\n"
                  "from softhca.lab import rmpp\n"
                  "print(modules.CHECKOUT, provider.build(), rmpp.PROGRAM, sep='\\n')") == [
        f"{stage}/{PREFIX}/share/softhca",
        f"{stage}/usr/lib/x86_64-linux-gnu/libibverbs/libsofthca-rdmav34.so",
        f"{stage}/{PREFIX}/bin/softhca-rmpp"]
    assert not os.listdir(tmp_path)


def test_everyone_can_read_the_installation_whatever_the_umask(stage):
    assert {path.stat().st_mode & 0o777 for path in stage.rglob("*")} == {0o644, 0o755}


def test_every_command_has_a_manual_page_with_all_of_its_options(stage):
    def text(page):
        result = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page],
                                capture_output=True, text=True, check=True)
        assert not result.stderr
        return result.stdout

    pages = {page.name: text(page) for page in (stage / PREFIX).glob("share/man/man?/*")}
    assert set(pages) == {"softhca.1", "softhca.7", "softhca-rmpp.1",
                          *(f"softhca-{name}.1" for name in COMMANDS)}
    assert all(f"softhca {__version__}" in page for page in pages.values())
    options = {word.strip(",") for word in host.run(CHECKOUT / "tools/softhca", "vm", "-h").split()
               if word.startswith("--")}
    assert "--kernel" in options and all(each in pages["softhca-vm.1"] for each in options)
    assert "softhca fault shca0 qp_error qp=17\n" in pages["softhca-fault.1"]


@pytest.mark.parametrize("words, offered", [
    ([""], COMMANDS),
    (["capture", "--m"], ["--mads"]),
    (["vm", "--provider", ""], ["softhca", "stock"]),
    (["vm", "--provider", "="], ["softhca", "stock"]),
    (["vm", "--provider", "=", "st"], ["stock"]),
    (["vm", "--kernel", "deb"], ["debug"]),
    (["up", "s"], ["subnet"]),
    (["capture", "-w", ""], []),
    (["vm", "--", "ls", "--"], []),
    (["$(exit)]", "-"], []),
])
def test_bash_completes_what_the_parsers_accept(stage, words, offered):
    script = stage / PREFIX / "share/bash-completion/completions/softhca"
    assert host.run("bash", "-uc", COMPLETE, "bash", script, *words).split() == offered


def test_staged_script_uninstalls_its_own_stage_wherever_that_is(stage, tmp_path):
    copy = shutil.copytree(stage, tmp_path / "copy", symlinks=True)
    host.run(copy / PREFIX / "share/softhca/uninstall")
    assert not os.listdir(copy)


def test_second_installation_replaces_the_first_and_uninstall_leaves_nothing(tmp_path):
    for name, text in {"etc/libibverbs.d/rxe.driver": "driver rxe\n",
                       "usr/local/bin/another": "program"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "usr/local/share").mkdir()
    before = listing(tmp_path)
    rxe = tmp_path / "etc/libibverbs.d/rxe.driver"

    succeed("install", tmp_path, "CFLAGS=-O0")
    assert rxe.read_text().startswith("driver softhca\n")
    assert f'"{__version__}"' in (tmp_path / f"usr/src/softhca-{__version__}/dkms.conf").read_text()

    messages = succeed("install", tmp_path, NO_COMPILER, "MODULE=no")
    assert messages.endswith(", without the provider, without softhca-rmpp\n")
    assert rxe.read_text() == "driver rxe\n"
    assert not (tmp_path / "usr/src").exists()
    assert sorted(os.listdir(tmp_path / "usr/local/bin")) == ["another", "softhca"]

    succeed("uninstall", tmp_path)
    assert listing(tmp_path) == before
    assert "has put nothing" in succeed("uninstall", tmp_path)


@pytest.mark.parametrize("setting, complaint", [
    ("PREFIX=/usr", "usr/bin/softhca is in the way"),
    ("PREFIX=local", "must be an absolute path"),
    ("MODULE=0", "MODULE is yes or no"),
])
def test_refused_installation_changes_nothing(tmp_path, setting, complaint):
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/softhca").write_text("a package's")
    before = listing(tmp_path)
    result = make("install", tmp_path, NO_COMPILER, setting)
    assert result.returncode and complaint in result.stderr
    assert listing(tmp_path) == before
