# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own tests, taken from the package python3-pyverbs, on softhca and on rxe."""

import compileall
import gzip
import json
from pathlib import Path

import pytest

from harness import kernels, rdma_core_runner, stacks
from softhca import cache
from softhca.debian import Archive
from softhca.lab import providers

SUITE = "usr/share/doc/rdma-core/tests"
VENDOR_TESTS = ("test_mlx5", "test_efa", "test_cuda")
# rdma-core 44 on Linux 6.12, counting the rdma_cm tests
PASSES_ON_RXE = 97
PASSES_ON_OUR_PROVIDER = 140


def packaged_suite():
    if (Path("/") / SUITE).is_dir():
        return Path("/") / SUITE
    # Slim container images install no documentation.
    return cache.entry(cache.root() / "pyverbs",
                       lambda root: Archive().unpack(["python3-pyverbs"], root)) / SUITE


def unpack(packaged, directory):
    (directory / "tests").mkdir()
    for source in packaged.glob("*.py*"):
        if not source.name.startswith(VENDOR_TESTS):
            text = source.read_bytes()
            (directory / "tests" / source.name.removesuffix(".gz")).write_bytes(
                gzip.decompress(text) if source.suffix == ".gz" else text)
    return directory


@pytest.fixture
def huge_pages(guest):
    guest.write("/proc/sys/vm/nr_hugepages", 64)
    yield
    guest.write("/proc/sys/vm/nr_hugepages", 0)


@pytest.fixture
def suite(huge_pages, guest_userland, tmp_path):
    if guest_userland:
        guest_userland.run("python3", "-m", "compileall", "-q",
                           unpack(guest_userland.root / SUITE, tmp_path))
    else:
        compileall.compile_dir(unpack(packaged_suite(), tmp_path), quiet=1)
    return tmp_path


def run_suite(suite, device, stack=stacks.Stack()):
    results = device.shell.directory / f"{device.name}.json"
    device.run(*stack.prefix, "/usr/bin/python3", "-B", rdma_core_runner.__file__, suite, results,
               "--dev", device.name, "--gid", device.gid_index(), timeout=600)
    return json.loads(results.read_text())


def named(outcomes, wanted):
    return {name for name, (outcome, _) in outcomes.items() if outcome == wanted}


def describe(outcomes, names):
    return "\n".join(f"{name}: {outcomes[name][0]}: {outcomes[name][1]}" for name in sorted(names))


def assert_no_failure_and_few_skips(ours):
    passed = named(ours, "passed")
    print(f"of {len(ours)} tests, {len(passed)} pass")
    # These skip unless they can find the device's netdev in sysfs.
    rdma_cm = {name for name in ours if ".test_rdmacm." in name}
    wrong = named(ours, "failed") | (rdma_cm - passed)
    assert not wrong, describe(ours, wrong)
    assert len(passed) >= PASSES_ON_RXE, describe(ours, named(ours, "skipped"))


def compare_providers(lab, suite, stack_with):
    ours, stock = (run_suite(suite, lab.single(), stack_with(name)) for name in providers.NAMES)
    assert_no_failure_and_few_skips(ours)
    assert_no_failure_and_few_skips(stock)
    lost = named(stock, "passed") - named(ours, "passed")
    assert not lost, describe(ours, lost)
    return ours


def test_suite_has_no_failure_and_skips_little(device, suite, pytestconfig):
    outcomes = run_suite(suite, device)
    assert_no_failure_and_few_skips(outcomes)
    print(describe(outcomes, named(outcomes, "skipped")))
    if device.driver == pytestconfig.getoption("provider") == "softhca":
        assert len(named(outcomes, "passed")) >= PASSES_ON_OUR_PROVIDER


@pytest.mark.slow
def test_our_provider_passes_all_that_the_stock_one_does(lab, suite):
    compare_providers(lab, suite, stacks.installed)


@pytest.mark.slow
def test_suite_of_rdma_core_56_passes_on_both_providers(lab, huge_pages, tmp_path):
    suite = unpack(stacks.debian_13("stock").root / SUITE, tmp_path)
    ours = compare_providers(lab, suite, stacks.debian_13)
    flush = {name for name in ours if name.endswith(".test_qp_ex_rc_flush")}
    assert flush and (flush <= named(ours, "passed") or kernels.version(lab.root) <= (6, 1))


@pytest.mark.slow
def test_all_that_passes_on_rxe_passes_here(lab, suite):
    ours = run_suite(suite, lab.single())
    lab.clear()
    reference = named(run_suite(suite, lab.single(driver="rxe")), "passed")
    passed = named(ours, "passed")
    print(f"of {len(ours)} tests, {len(passed)} pass; on rxe, {len(reference)}")
    assert len(reference) > PASSES_ON_RXE / 2, "the suite did not run properly on rxe"
    assert reference <= passed, describe(ours, reference - passed)


@pytest.mark.slow
def test_suite_has_no_failure_on_an_infiniband_port(ib_lab, suite):
    outcomes = run_suite(suite, ib_lab.subnet(1).ports[0])
    print(f"of {len(outcomes)} tests, {len(named(outcomes, 'passed'))} pass")
    assert not named(outcomes, "failed"), describe(outcomes, named(outcomes, "failed"))
    assert len(named(outcomes, "passed")) > 80, describe(outcomes, named(outcomes, "skipped"))
