# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca vm`, as a user runs it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from softhca.vm import qemu
from softhca.vm.modules import CHECKOUT

SOFTHCA = CHECKOUT / "tools/softhca"
LIMIT = 1800


@pytest.fixture
def vm(kernel_name, tmp_path):
    def run(*arguments, cwd=tmp_path, **settings):
        return subprocess.run([SOFTHCA, "vm", "--kernel", kernel_name, *arguments], cwd=cwd,
                              input=settings.pop("input", b""), capture_output=True,
                              timeout=LIMIT, **settings)

    return run


# One process appends while another looks at the file. Then a file is written through a mapping.
SHARED_FILES = """
: >log
while [ ! -e /run/finished ]; do [ -s log ] || :; done &
for line in $(seq 300); do echo $line; done >>log
: >/run/finished
wait
truncate -s 4096 mapped
/usr/bin/python3 -ISc '
import mmap, os
with mmap.mmap(os.open("mapped", os.O_RDWR), 0) as memory:
    memory[:6] = b"mapped"
    memory.flush()'
"""


def test_no_write_to_the_directory_is_lost(vm, tmp_path):
    result = vm("--no-module", "--", "sh", "-ec", SHARED_FILES)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "log").read_text().split() == [str(line) for line in range(1, 301)]
    assert (tmp_path / "mapped").read_bytes() == b"mapped".ljust(4096, b"\0")


def test_command_runs_as_it_would_on_the_host(vm, tmp_path):
    directory = tmp_path / "a dir, with 'quotes' and $signs"
    directory.mkdir()
    (tmp_path / "outside").write_text("original")
    arguments = ["two words", "it's", '"quoted"', "a,b", "", "--", "$HOME `id`", "line\nbreak", "é"]
    data = os.urandom(300_000)
    script = """
        printf '%s\\0' "$PWD" "$GREETING" "$(cat ../outside)" "$@" >seen
        echo changed >../outside
        cat
        echo to stderr >&2
        exit 42"""

    result = vm("--", "sh", "-c", script, "sh", *arguments, cwd=directory, input=data,
                env={**os.environ, "GREETING": "a=b c"})

    assert result.returncode == 42, result.stderr
    assert (directory / "seen").read_text().split("\0")[:-1] == [
        str(directory), "a=b c", "original", *arguments]
    assert result.stdout == data
    assert result.stderr.endswith(b"to stderr\n")
    assert (tmp_path / "outside").read_text() == "original"


def test_guest_has_modules_and_the_options_but_no_device_or_network(vm):
    script = """
        modprobe -a softhca dummy
        echo $(nproc) $(grep -o 'marker=[0-9]*' /proc/cmdline)
        rmmod dummy
        echo $(ls /sys/class/infiniband) $(ls /sys/class/net)"""
    result = vm("--cpus", "3", "--append", "marker=7", "--", "sh", "-ec", script)
    assert (result.returncode, result.stdout) == (0, b"3 marker=7\nlo\n"), result.stderr


@pytest.mark.skipif(qemu.has_kvm(), reason="only an emulated CPU can miss a patch to its code")
def test_second_cpu_starts_only_once_the_kernel_has_patched_itself(vm):
    log = vm("--no-module", "--", "dmesg").stdout
    assert log.index(b"Run /init") < log.index(b"Booting Node 0 Processor 1")


def test_output_streams_until_a_time_out_fails_the_run(kernel_name, tmp_path):
    # The second line is printed only if the first reaches us while the command still runs.
    script = "echo first; read -r line; echo $line; sleep 1000"
    with subprocess.Popen([SOFTHCA, "vm", "--kernel", kernel_name, "--no-module", "--timeout", "5",
                           "--", "sh", "-c", script], cwd=tmp_path, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"first\n"
        stdout, stderr = run.communicate(b"second\n", timeout=LIMIT)
    assert (run.returncode, stdout) == (124, b"second\n")
    assert b"timed out after 5 s" in stderr


@pytest.mark.parametrize("script, report", [
    ("echo '<4>WARNING: CPU: 0 PID: 1 at example.c:1' >/dev/kmsg", b"at example.c:1"),
    ("echo c >/proc/sysrq-trigger", b"sysrq triggered crash"),
], ids=["warning", "crash"])
def test_kernel_problem_fails_the_run_and_is_shown(vm, script, report):
    result = vm("--no-module", "--", "sh", "-c", script)
    assert result.returncode == 125
    assert report in result.stderr


@pytest.mark.slow
def test_missing_program_gives_the_status_of_a_shell(vm):
    result = vm("--no-module", "--", "no-such-program")
    assert result.returncode == 127
    assert b"no-such-program" in result.stderr


@pytest.mark.parametrize("arguments, complaint", [
    ([], "a command is required"),
    (["--kernel", "2.6", "--", "true"], "is none of 6.1, "),
    (["--cpus", "0", "--", "true"], "not a positive"),
])
def test_bad_usage_is_explained(arguments, complaint):
    result = subprocess.run([SOFTHCA, "vm", *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert complaint in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_user_without_root_starts_from_an_empty_cache():
    nobody = 65534
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, nobody, nobody)
        checkout = Path(home, "checkout")
        shutil.copytree(CHECKOUT, checkout, ignore=shutil.ignore_patterns(".git", "build"))
        result = subprocess.run(
            [checkout / "tools/softhca", "vm", "--", "sh", "-c", "modprobe softhca && id -u >id"],
            user=nobody, group=nobody, extra_groups=[], cwd=home, stdin=subprocess.DEVNULL,
            env={"HOME": home, "PATH": "/usr/bin:/bin"}, capture_output=True, timeout=LIMIT)
        assert result.returncode == 0, result.stderr
        assert Path(home, "id").read_text() == "0\n"
        assert Path(home, "id").stat().st_uid == nobody
