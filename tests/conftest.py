# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What this suite adds to softhca's pytest plugin for every test: `slow`, and the closing count."""

from collections import Counter
from pathlib import Path

import pytest

pytest_plugins = ["softhca.pytest_plugin"]

outcomes = {}


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--debian-13", action="store_true",
                     help="give the guests Debian 13's programs and libraries, with rdma-core 56")
    parser.addoption("--oops", action="store_true",
                     help="also crash a guest's kernel on purpose, through a fault of ib_mthca")
    parser.addoption("--test-module", metavar="FILE", type=Path,
                     help="with --device: load this softhca_test.ko into this machine's kernel")


def pytest_configure(config):
    if config.getoption("test_module") and not config.getoption("device"):
        raise pytest.UsageError("--test-module needs --device; guests have the module already")
    if config.getoption("debian_13") and (config.getoption("device") or config.getoption("slow")):
        raise pytest.UsageError("--debian-13 goes with neither --device nor --slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # It is emulation that makes a test slow.
    on_real_devices = config.getoption("device")
    if not config.getoption("slow"):
        slow = {item for item in items if item.get_closest_marker("slow")
                and not (on_real_devices and item.get_closest_marker("any_device"))}
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]


def pytest_collectreport(report):
    if not report.passed:
        outcomes[report.nodeid] = report.outcome


def pytest_runtest_logreport(report):
    """A test counts once, and as failed if its set-up or its closing checks failed."""
    if outcomes.get(report.nodeid) != "failed" and (report.when == "call" or not report.passed):
        outcomes[report.nodeid] = report.outcome


def pytest_unconfigure():
    if outcomes:
        count = Counter(outcomes.values())
        print(f"{count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped")
