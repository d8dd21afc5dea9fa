# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Wire formats, without scapy, which takes seconds to import and is too slow for a capture.

Each header is described once, as a Layout. `softhca capture` reads packets by those, and
softhca.layers makes a scapy class of each.
"""
