# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the tests of InfiniHost cards share."""

import re

from harness import verbs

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
_ROUTINE = re.compile(r"HCA driver v|Initializing |No bridge found|PCI->APIC|enabling device")
# The driver forgets a QP before it stops it, so a peer's last packet can still raise an event.
_LATE_EVENT = re.compile(r"Async event \d+ for bogus QP")


def complaints(log):
    """What ib_mthca has logged, apart from its greetings and from events that came too late."""
    return [line for line in log
            if "mthca" in line and not _ROUTINE.search(line) and not _LATE_EVENT.search(line)]


def verbs_cases(*patterns):
    """Those cases of tests/verbs that ask for nothing which libmthca lacks."""
    unfit = verbs.user_cases(*_UNFIT)
    return [case for case in verbs.user_cases(*patterns) if case not in unfit]
