# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Using what `softhca up` has made."""

from softhca.lab import programs
from softhca.lab.device import Device, Pair
from softhca.lab.local import LocalNetdev


def rping(guest, server, client):
    """The ends are rows of `softhca up --format json`."""
    def device(end):
        shell = guest.inside(end["netns"]) if end["netns"] else guest
        return Device(end["device"], "softhca",
                      LocalNetdev(shell, end["netdev"], 0, 0, (end["address"],)))

    _, job = programs.rping_at_once(Pair(device(server), device(client)), count=3)
    assert job.stdout.count("ping data") == 3
