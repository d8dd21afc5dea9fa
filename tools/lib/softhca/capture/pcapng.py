# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The numbers of the pcapng format."""

SECTION, INTERFACE, OLD_PACKET, SIMPLE_PACKET, STATISTICS, PACKET = 0x0a0d0d0a, 1, 2, 3, 5, 6
BYTE_ORDER_MAGIC = 0x1a2b3c4d

# Options of an interface, of a packet, and of statistics
TIME_RESOLUTION, TIME_OFFSET = 9, 14
DROP_COUNT = 4
INTERFACE_DROPS, SYSTEM_DROPS = 5, 7
