# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the tests of InfiniHost cards share."""

import re

from harness import verbs

# A mem-free card counts a queue's requests in 16 bits.
_IDENTITIES = {
    "mt23108": {"vendor_part_id": "23108", "fw_ver": "3.5.0", "max_qp_wr": "65535"},
    "mt25208": {"vendor_part_id": "25218", "fw_ver": "5.3.0", "max_qp_wr": "16384"},
    "mt25204": {"vendor_part_id": "25204", "fw_ver": "1.2.0", "max_qp_wr": "16384"},
}
_LIMITS = {"vendor_id": "0x02c9", "max_qp": "64512", "max_cq": "65408", "max_cqe": "65535",
           "max_mr": "131056", "max_sge": "28", "max_msg_sz": "0x80000000", "max_mtu": "2048",
           "atomic_cap": "ATOMIC_HCA"}

_UNFIT = (
    # These make an extended QP.
    "*extended_interface*", "protection.misaligned_atomic_is_invalid",
    "bad_request.stale_address_handle_fails", "bad_request.corrupt_ring_entry_fails.*",
    # libmthca posts without a look at the QP's state.
    "state.send_before_rts_is_refused_and_forgotten.*",
    # A mem-free card has shorter queues than the Tavor that this means.
    "limit.limits_match_an_infinihost_card",
    "huge.*",
)

# A Tavor is usually behind a PCI-X bridge of its own, and the model has none.
# Newer kernels' RDMA core logs each change of a port's state, under the driver's name.
_ROUTINE = re.compile(r"HCA driver v|Initializing |No bridge found|PCI->APIC|enabling device"
                      r"|Port: \d Link [A-Z_]+$")
# The driver forgets a QP before it stops it, so a peer's last packet can still raise an event.
_LATE_EVENT = re.compile(r"Async event \d+ for bogus QP")


def expect_identity(devinfo, card):
    """`devinfo` is what `ibv_devinfo -v` has printed of one card."""
    shown = dict(re.findall(r"(\w+):\t+(\S+)", devinfo))
    assert shown.items() >= (_IDENTITIES[card] | _LIMITS).items(), devinfo


def complaints(log):
    """What ib_mthca has logged, apart from routine lines and from events that came too late."""
    return [line for line in log
            if "mthca" in line and not _ROUTINE.search(line) and not _LATE_EVENT.search(line)]


def verbs_cases(*patterns):
    """Those cases of tests/verbs that ask for nothing which libmthca lacks."""
    unfit = verbs.user_cases(*_UNFIT)
    return [case for case in verbs.user_cases(*patterns) if case not in unfit]
