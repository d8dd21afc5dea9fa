# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Networks of RDMA devices inside a guest, driven from the host; or this machine's own devices."""

from unittest import SkipTest

from softhca import Error


class Unsupported(Error, SkipTest):
    """The lab or the device lacks what was asked for. A test that lets this through is skipped."""
