# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark's statistics, verdicts, turns and options. Nothing here is timed."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import BUILD, CHECKOUT

sys.path.append(str(CHECKOUT / "tools/dev"))

from bench import runner  # noqa: E402
from bench.model import Case, Run  # noqa: E402
from softhca import Error  # noqa: E402

WRITE = "WRITE 64 KiB, MTU 9000"


def bench(*arguments):
    path = f"{CHECKOUT}/tools/lib:{CHECKOUT}/tools/dev"
    return subprocess.run([sys.executable, "-m", "bench", *map(str, arguments)], text=True,
                          capture_output=True, env={**os.environ, "PYTHONPATH": path})


@pytest.fixture
def show(tmp_path):
    """Each contender has a list of figures, or a failure. Returns the row of each table."""
    def show(case, key, *options, kernel="6.12.1", **contenders):
        outcomes = {name: {"runs": [], "failure": runs} if isinstance(runs, str)
                    else {"runs": [{key: value} for value in runs], "failure": ""}
                    for name, runs in contenders.items()}
        path = tmp_path / "results.json"
        path.write_text(json.dumps(
            {"machine": "a test", "kernel": kernel, "runs": 3, "cases": {case: outcomes}}))
        lines = bench("--load", path, *options).stdout.splitlines()
        return [[cell.strip() for cell in line.split("|")[2:-1]]
                for line in lines if line.startswith(f"| {case}")]
    return show


def test_tables_give_median_spread_ratios_and_verdicts(show):
    figures, ratios = show(WRITE, "bandwidth", softhca=[900, 300, 150], stock=[299.9],
                           rxe=[100, 90, 400], tcp=[200])
    assert figures[:4] == ["MiB/s", "300 (150-900)", "300 (300-300)", "100 (90.0-400)"]
    assert ratios == ["3.00 / 2.99", "1.50 / 1.49", "3x rxe; over 1x tcp", "yes / no"]


def test_rate_must_beat_the_better_peer_by_each_providers_factor(show):
    _, ratios = show("WRITE 64 B rate", "rate", softhca=[70], stock=[40], rxe=[10], siw=[20])
    assert ratios[-1] == "no / yes"


@pytest.mark.parametrize("kernel, verdict", [("6.1.0-60-amd64", "yes"), ("6.12.1", "no")])
def test_lower_latency_is_better_and_its_target_depends_on_the_kernel(show, kernel, verdict):
    rows = show("SEND 64 B latency", "median", kernel=kernel, softhca=[20], rxe=[30])
    assert (rows[2][0], rows[2][-1]) == ("1.50", verdict)


def test_failure_of_ours_misses_the_target_and_that_of_a_peer_leaves_it_open(show):
    figures, ratios = show(WRITE, "bandwidth", softhca=[300], stock="hung", rxe="hung", tcp=[1])
    assert figures[2:4] == ["failed", "failed"]
    assert ratios[-1] == "? / no"


@pytest.mark.slow
def test_chart_names_each_contender(show, tmp_path):
    chart = tmp_path / "chart.svg"
    show("WRITE bandwidth at 4 KiB", "bandwidth", "--chart", chart, softhca=[3, 4], rxe=[1, 2])
    assert {"softhca", "rxe", "4 KiB"} <= set(ElementTree.parse(chart).getroot().itertext())


class Pacer:
    """A site whose contenders do a known number of operations a second."""

    def __init__(self, **paces):
        self.paces, self.turns, self.recoveries = paces, [], 0

    def run(self, tool, turn):
        self.turns.append((turn.contender, turn.count))
        if not self.paces[turn.contender]:
            raise Error("hung")
        return Run({"count": turn.count}, turn.count / self.paces[turn.contender])

    def recover(self):
        self.recoveries += 1


def test_contenders_alternate_in_runs_of_equal_length_and_outlast_a_failure(monkeypatch):
    monkeypatch.setattr(runner.time, "monotonic", iter(range(0, 1000, 10)).__next__)
    site = Pacer(fast=1000, broken=0, slow=50)
    outcomes = runner.measure(site, Case("", None, (), (), pace=100), list(site.paces), 2, 1)
    assert site.turns == [("fast", 100), ("fast", 1000), ("broken", 100), ("slow", 100),
                          ("fast", 1000), ("slow", 50)]
    assert outcomes["fast"].runs == [{"count": 1000}] * 2
    assert (outcomes["broken"].failure, site.recoveries) == ("hung", 1)


def test_tool_that_counts_more_time_than_has_passed_fails():
    outcomes = runner.measure(Pacer(slow=1), Case("", None, (), ()), ["slow"], 1, 1)
    assert "clock is wrong" in outcomes["slow"].failure


def test_options_choose_cases():
    listing = bench("--list", "--only", "nvme", "--only", "ONE DEVICE", "--contenders", "rxe")
    assert listing.stdout.split() == ["wide", "NVMe-oF", "softhca", "rxe"]


@pytest.mark.parametrize("arguments, message", [
    (["--runs", "0"], "not from 1"),
    (["--seconds", "nan"], "not from 0.01"),
    (["--contenders", "rxe,mlx"], "'mlx' is none of"),
    (["--only", "no such case"], "leaves no case"),
    (["--devices", "rxe=a,b,c"], "is not DRIVER="),
    (["--server", "other"], "--server needs"),
    (["--load", __file__], "holds no benchmark results"),
])
def test_bad_options_are_refused(arguments, message):
    result = bench(*arguments)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr


def test_engine_moves_verified_data_and_times_each_side():
    words = subprocess.check_output([BUILD / "tests/benchmark/engine", "1"], text=True).split()
    assert words[::2] == ["sender:", "receiver:"]
    assert all(float(figure) > 0 for figure in words[1::2])
