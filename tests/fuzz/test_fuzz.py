# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every libFuzzer target, from an empty corpus. A failure names the input that it saved."""

import subprocess

import pytest

from harness import BUILD, CHECKOUT

TARGETS = sorted(path.stem for path in CHECKOUT.glob("tests/*/fuzz_*.c"))


def fuzz(target, limit):
    program = BUILD / "fuzz" / target
    job = subprocess.run([program, "-seed=1", "-max_len=512", "-len_control=0", "-timeout=20",
                          f"-artifact_prefix={program}-", limit],
                         capture_output=True, text=True, errors="replace", timeout=900)
    assert job.returncode == 0, job.stderr[-4000:]


@pytest.mark.parametrize("target", TARGETS)
def test_survives_a_short_run(target):
    # Each run on a card first brings the card up.
    fuzz(target, f"-runs={1000 if 'card' in target else 5000}")


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_survives_ten_minutes(target):
    fuzz(target, "-max_total_time=600")
