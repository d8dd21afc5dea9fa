# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Timings of subnet management, which only a guest has."""

import signal
import time

from bench.guest import GuestSite
from bench.model import Run, Turn
from softhca import Error
from softhca.lab import rmpp
from softhca.lab.subnet import Subnet


def _subnet(turn: Turn) -> Subnet:
    assert isinstance(turn.site, GuestSite)
    return turn.site.subnet(turn.link)


def sweep(turn: Turn) -> Run:
    """From the signal that makes OpenSM sweep heavily, to its next SUBNET UP."""
    subnet = _subnet(turn)
    opensm, guest = subnet.opensm, subnet.ports[0].shell.guest
    time.sleep(1)
    done, start = opensm.stdout.count("SUBNET UP"), time.monotonic()
    opensm.process.signal(signal.SIGHUP)
    if not guest.wait_until(lambda: opensm.stdout.count("SUBNET UP") > done, turn.timeout):
        raise Error(f"the sweep did not end:\n{opensm!r}")
    return Run({"time": (time.monotonic() - start) * 1000})


def rmpp_transfer(turn: Turn) -> Run:
    """From sending 1 MiB, to the one-byte response that says it was verified."""
    server, client = _subnet(turn).ports
    serving = rmpp.serve(server)
    (transfer,) = rmpp.send(client, server, "--response", 1, 1 << 20)
    serving.stop()
    return Run({"time": transfer.milliseconds})
