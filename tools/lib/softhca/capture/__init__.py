# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts of `softhca capture`. None of them imports scapy."""
