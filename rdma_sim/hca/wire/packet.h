/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A transport packet, from its BTH to the end of its padding. */
#ifndef SHCA_PACKET_H
#define SHCA_PACKET_H

#include "hca/counters.h"
#include "hca/wire/opcode.h"

#define SHCA_BTH_BYTES	      12
#define SHCA_MAX_HEADER_BYTES 44 /* BTH, XRCETH and AtomicETH */
#define SHCA_MAX_MTU	      4096
/* BTH, XRCETH, RETH and ImmDt are the most that a payload comes with. */
#define SHCA_MAX_DATA_HEADERS  36
#define SHCA_MAX_PACKET_BYTES  (SHCA_MAX_DATA_HEADERS + SHCA_MAX_MTU)
#define SHCA_MAX_MESSAGE_BYTES 0x80000000U
#define SHCA_24_BITS	       0xffffffU
#define SHCA_MULTICAST_QPN     SHCA_24_BITS
/* InfiniBand's mark of congestion on the way */
#define SHCA_BTH_FECN_BYTE 4
#define SHCA_BTH_FECN	   0x80

enum shca_syndrome {
	SHCA_AETH_ACK = 0x00,
	SHCA_AETH_RNR_NAK = 0x20,
	SHCA_AETH_NAK = 0x60,
	SHCA_AETH_KIND = 0x60,
	SHCA_AETH_VALUE = 0x1f,
	/* Credits are never offered: a responder cannot see an SRQ's, and RNR NAKs cover both. */
	SHCA_AETH_ACK_NO_CREDITS = SHCA_AETH_ACK | SHCA_AETH_VALUE,
	SHCA_AETH_NAK_SEQUENCE = SHCA_AETH_NAK,
	SHCA_AETH_NAK_INVALID_REQUEST,
	SHCA_AETH_NAK_ACCESS,
	SHCA_AETH_NAK_OPERATION,
};

enum shca_feth {
	SHCA_FLUSH_GLOBAL = BIT(0),
	SHCA_FLUSH_PERSISTENT = BIT(1),
	SHCA_FLUSH_PLACEMENT = 0x0f,
	SHCA_FLUSH_WHOLE_REGION = BIT(4),
	SHCA_FLUSH_SELECTIVITY = 0x30,
};

/* All in host byte order. A field means something only if @traits has its header. */
struct shca_packet {
	u8 opcode;
	bool solicited;
	bool ack_request;
	u8 syndrome;
	u16 traits;
	u16 pkey;
	u32 dest_qpn;
	u32 psn;
	u32 length;    /* of the payload, less padding */
	u32 immediate; /* ImmDt or IETH */
	u32 srqn;
	union {
		struct {
			u32 qkey;
			u32 src_qpn;
		};
		struct {
			u64 va;
			u32 rkey;
			u32 dma_length;
			u64 swap_add;
			u64 compare;
			u32 feth;
		};
		struct {
			u32 msn;
			u64 original;
		};
	};
	const u8 *payload;
};

static inline u32 shca_bth_dest_qpn(const u8 *bth)
{
	return get_unaligned_be32(bth + 4) & SHCA_24_BITS;
}

/* PSNs are kept in 32 bits. This is the one nearest to @base that ends in the wire's 24. */
static inline u32 shca_psn_extend(u32 psn, u32 base)
{
	return base + (u32)((s32)((psn - base) << 8) >> 8);
}

/* @pkt points into @bytes afterwards. With a bad opcode it still has the BTH, and no traits. */
enum shca_counter shca_packet_parse(struct shca_packet *pkt, const u8 *bytes, u32 size);
u32 shca_packet_size(const struct shca_packet *pkt);
/* Writes the headers and the padding, and returns the place for the payload. */
u8 *shca_packet_build(const struct shca_packet *pkt, u8 *bytes);

#endif
