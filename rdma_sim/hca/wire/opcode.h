/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* BTH opcodes: three bits of service and five of operation. */
#ifndef SHCA_OPCODE_H
#define SHCA_OPCODE_H

#include "hca/types.h"

#define SHCA_SERVICE_MASK 0xe0

enum shca_service {
	SHCA_RC = 0x00,
	SHCA_UC = 0x20,
	SHCA_UD = 0x60,
	/* Only on the wire. Within the engine it is RC, with the trait SHCA_IS_XRC. */
	SHCA_XRC = 0xa0,
};

enum shca_opcode {
	SHCA_OP_SEND_FIRST = 0x00,
	SHCA_OP_SEND_MIDDLE = 0x01,
	SHCA_OP_SEND_LAST = 0x02,
	SHCA_OP_SEND_LAST_IMM = 0x03,
	SHCA_OP_SEND_ONLY = 0x04,
	SHCA_OP_SEND_ONLY_IMM = 0x05,
	SHCA_OP_WRITE_FIRST = 0x06,
	SHCA_OP_WRITE_MIDDLE = 0x07,
	SHCA_OP_WRITE_LAST = 0x08,
	SHCA_OP_WRITE_LAST_IMM = 0x09,
	SHCA_OP_WRITE_ONLY = 0x0a,
	SHCA_OP_WRITE_ONLY_IMM = 0x0b,
	SHCA_OP_READ = 0x0c,
	SHCA_OP_RESPONSE_FIRST = 0x0d,
	SHCA_OP_RESPONSE_MIDDLE = 0x0e,
	SHCA_OP_RESPONSE_LAST = 0x0f,
	SHCA_OP_RESPONSE_ONLY = 0x10,
	SHCA_OP_ACK = 0x11,
	SHCA_OP_ATOMIC_ACK = 0x12,
	SHCA_OP_COMPARE_SWAP = 0x13,
	SHCA_OP_FETCH_ADD = 0x14,
	SHCA_OP_SEND_LAST_INV = 0x16,
	SHCA_OP_SEND_ONLY_INV = 0x17,
	SHCA_OP_FLUSH = 0x1c,
	SHCA_OP_ATOMIC_WRITE = 0x1d,
	SHCA_OPCODES = 0x20,
};

enum shca_opcode_trait {
	/* What follows the BTH, in wire order */
	SHCA_HAS_DETH = BIT(0),
	SHCA_HAS_FETH = BIT(1),
	SHCA_HAS_RETH = BIT(2),
	SHCA_HAS_ATOMIC_ETH = BIT(3),
	SHCA_HAS_AETH = BIT(4),
	SHCA_HAS_ATOMIC_ACK_ETH = BIT(5),
	SHCA_HAS_IMM = BIT(6),
	SHCA_HAS_IETH = BIT(7),
	SHCA_HAS_PAYLOAD = BIT(8),
	/* What the packet is */
	SHCA_IS_FIRST = BIT(9),
	SHCA_IS_LAST = BIT(10),
	SHCA_IS_SEND = BIT(11),
	SHCA_IS_WRITE = BIT(12),
	SHCA_IS_RESPONSE = BIT(13),
	SHCA_IS_XRC = BIT(14),
	SHCA_HAS_XRCETH = BIT(15), /* straight after the BTH */
};

/* Zero for an opcode that is reserved, or that its service lacks. */
u16 shca_opcode_traits(u8 opcode);

#endif
