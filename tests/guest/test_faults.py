# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fault rules and their control file."""

import pytest

from harness import teardown
from softhca.lab import faults, programs
from softhca.lab.device import Pair
from softhca.lab.faults import Count

pytestmark = [pytest.mark.softhca_only, pytest.mark.reuse_devices]

BAD_RULES = {
    "lose mad=any": "action is unknown",
    "qp_error qp=999": "no such QP",
    "fail nth=1": "fail needs verb=",
    "drop mad": "has no value",
    "drop mad=": "mad is a class",
    "drop mad=256": "mad is a class",
    "drop mad=any colour=red": "unknown",
    "drop mad=1 mad=2": "given twice",
    "drop mad=any direction=up": "direction is rx or tx",
    "fail verb=dereg_mr mad=any": "does not apply",
    "fail verb=poll_cq": "reg_mr dereg_mr",
    "drop mad=any nth=0": "nth is a",
    "drop mad=any nth=18446744073709551617": "nth is a",
    "drop mad=any percent=101": "from 1 to 100",
    "drop mad=any nth=1 percent=5": "nth excludes",
    "drop mad=any seed=1": "seed needs percent",
    "drop mad=any\ndrop mad=1": "not one line",
    "drop mad=any" + " " * 200: "too long",
}

# $1 is the control file. Prints each rule that is accepted.
TRY_RULES = 'file=$1; shift; for rule; do ! echo "$rule" >"$file" || echo "$rule"; done'


def refusals(log):
    return [line for line in log if "refuses the fault rule" in line]


def test_bad_rule_is_refused_with_its_cause(device, kernel_log):
    assert not device.shell.sh(TRY_RULES, faults.control_file(device), *BAD_RULES).stdout
    for line, cause in zip(refusals(kernel_log()), BAD_RULES.values(), strict=True):
        assert cause in line.rpartition("': ")[2]
    assert not faults.counts(device)


def test_rules_are_listed_until_cleared_and_sixteen_fit(device, kernel_log):
    rules = [f"drop mad={number:#x}" for number in range(0x30, 0x41)]
    device.shell.sh(TRY_RULES, faults.control_file(device), *rules)
    assert faults.counts(device) == dict.fromkeys(rules[:16], Count(0, 0))
    (refusal,) = refusals(kernel_log())
    assert "the table is full" in refusal
    faults.clear(device)
    assert not faults.counts(device)


@pytest.mark.parametrize("user", [["--reuid=65534"], ["--bounding-set=-net_admin"]],
                         ids=["nobody", "root_without_net_admin"])
def test_only_root_sets_rules(device, user):
    job = device.shell.run("setpriv", *user, "tee", faults.control_file(device), check=False,
                           stdin=b"drop mad=any")
    assert "Permission denied" in job.stderr or "not permitted" in job.stderr
    assert not faults.counts(device)


@pytest.mark.parametrize("direction", ["rx", "tx"])
def test_dropped_mad_is_lost_and_other_classes_pass(lab, pair, direction):
    """The kernel sends an RMPP message's first segment again when no ACK comes."""
    device = pair.server if direction == "rx" else pair.client
    rule, other = f"drop mad=0x4a direction={direction} nth=1", "drop mad=0x4b"
    with faults.injected(device, rule, other):
        teardown.expect_kernel_case_to_pass(lab, pair, "rmpp_message_arrives_whole")
        programs.rping(pair, count=1)
        assert faults.counts(device) == {rule: Count(matches=6, hits=1), other: Count(0, 0)}


def test_same_seed_hits_the_same_matches(device):
    def outcomes(seed):
        with faults.injected(device, f"fail verb=dereg_mr percent=30 seed={seed}"):
            return device.run(teardown.PROGRAMS / "deregister", teardown.end(device), 300).stdout

    first = outcomes(seed=1)
    assert 60 < first.count("x") < 120
    assert outcomes(seed=1) == first != outcomes(seed=2)


@pytest.mark.parametrize(("trigger", "outcomes"),
                         [("nth=3", "..x..."), ("after=4", "....xx"), ("", "xxxxxx")])
def test_only_a_process_s_own_deregistrations_fail(lab, device, trigger, outcomes):
    """The program also reregisters each region, and leaves the survivors to the kernel."""
    with faults.injected(device, f"fail verb=dereg_mr {trigger}"):
        job = device.run(teardown.PROGRAMS / "deregister", teardown.end(device), len(outcomes))
        teardown.expect_kernel_case_to_pass(lab, Pair(device, device),
                                            "null_address_handle_is_an_error")
        assert job.stdout.strip() == outcomes
        assert list(faults.counts(device).values()) == [Count(len(outcomes), outcomes.count("x"))]
