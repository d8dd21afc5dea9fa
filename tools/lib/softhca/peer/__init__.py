# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A scripted remote end for a QP or a MAD agent. See docs/scapy.md."""

from softhca.peer.agent import MadPeer, rmpp_ack, rmpp_segments
from softhca.peer.guest import GuestInterface
from softhca.peer.interface import Interface
from softhca.peer.path import InfinibandPath, RocePath, Unexpected
from softhca.peer.qp import Peer

__all__ = ["GuestInterface", "InfinibandPath", "Interface", "MadPeer", "Peer", "RocePath",
           "Unexpected", "rmpp_ack", "rmpp_segments"]
