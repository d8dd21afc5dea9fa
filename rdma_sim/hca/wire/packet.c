// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "hca/wire/packet.h"

#define BTH_SOLICITED	0x80
#define BTH_MIGRATED	0x40
#define BTH_PAD_SHIFT	4
#define BTH_VERSION	0x0f
#define BTH_ACK_REQUEST 0x80000000U

static u32 header_bytes(u16 traits)
{
	return SHCA_BTH_BYTES + (traits & SHCA_HAS_XRCETH ? 4 : 0) +
	       (traits & SHCA_HAS_DETH ? 8 : 0) + (traits & SHCA_HAS_FETH ? 4 : 0) +
	       (traits & SHCA_HAS_RETH ? 16 : 0) + (traits & SHCA_HAS_ATOMIC_ETH ? 28 : 0) +
	       (traits & SHCA_HAS_AETH ? 4 : 0) + (traits & SHCA_HAS_ATOMIC_ACK_ETH ? 8 : 0) +
	       (traits & (SHCA_HAS_IMM | SHCA_HAS_IETH) ? 4 : 0);
}

static u32 take32(const u8 **at)
{
	*at += 4;
	return get_unaligned_be32(*at - 4);
}

static u64 take64(const u8 **at)
{
	*at += 8;
	return get_unaligned_be64(*at - 8);
}

static void give32(u8 **at, u32 value)
{
	put_unaligned_be32(value, *at);
	*at += 4;
}

static void give64(u8 **at, u64 value)
{
	put_unaligned_be64(value, *at);
	*at += 8;
}

static void parse_extensions(struct shca_packet *pkt, const u8 *at)
{
	if (pkt->traits & SHCA_HAS_XRCETH)
		pkt->srqn = take32(&at) & SHCA_24_BITS;
	if (pkt->traits & SHCA_HAS_DETH) {
		pkt->qkey = take32(&at);
		pkt->src_qpn = take32(&at) & SHCA_24_BITS;
	}
	if (pkt->traits & SHCA_HAS_FETH)
		pkt->feth = take32(&at);
	if (pkt->traits & (SHCA_HAS_RETH | SHCA_HAS_ATOMIC_ETH)) {
		pkt->va = take64(&at);
		pkt->rkey = take32(&at);
	}
	if (pkt->traits & SHCA_HAS_RETH)
		pkt->dma_length = take32(&at);
	if (pkt->traits & SHCA_HAS_ATOMIC_ETH) {
		pkt->swap_add = take64(&at);
		pkt->compare = take64(&at);
	}
	if (pkt->traits & SHCA_HAS_AETH) {
		pkt->syndrome = *at;
		pkt->msn = take32(&at) & SHCA_24_BITS;
	}
	if (pkt->traits & SHCA_HAS_ATOMIC_ACK_ETH)
		pkt->original = take64(&at);
	pkt->immediate = pkt->traits & (SHCA_HAS_IMM | SHCA_HAS_IETH) ? take32(&at) : 0;
}

enum shca_counter shca_packet_parse(struct shca_packet *pkt, const u8 *bytes, u32 size)
{
	u32 headers, pad, word;

	if (size < SHCA_BTH_BYTES)
		return SHCA_RX_TRUNCATED;
	if (bytes[1] & BTH_VERSION)
		return SHCA_RX_BAD_VERSION;
	pkt->opcode = bytes[0];
	pkt->traits = shca_opcode_traits(pkt->opcode);
	if (pkt->traits & SHCA_IS_XRC)
		pkt->opcode &= ~SHCA_SERVICE_MASK;
	pkt->solicited = bytes[1] & BTH_SOLICITED;
	pkt->pkey = get_unaligned_be16(bytes + 2);
	pkt->dest_qpn = shca_bth_dest_qpn(bytes);
	word = get_unaligned_be32(bytes + 8);
	pkt->ack_request = word & BTH_ACK_REQUEST;
	pkt->psn = word & SHCA_24_BITS;
	if (!pkt->traits)
		return SHCA_RX_BAD_OPCODE;

	headers = header_bytes(pkt->traits);
	pad = (bytes[1] >> BTH_PAD_SHIFT) & 3;
	if (size < headers)
		return SHCA_RX_TRUNCATED;
	if (size % 4 || size - headers < pad ||
	    size - headers > (pkt->traits & SHCA_HAS_PAYLOAD ? SHCA_MAX_MTU : 0))
		return SHCA_RX_BAD_LENGTH;

	pkt->payload = bytes + headers;
	pkt->length = size - headers - pad;
	parse_extensions(pkt, bytes + SHCA_BTH_BYTES);
	return SHCA_OK;
}

u32 shca_packet_size(const struct shca_packet *pkt)
{
	return header_bytes(pkt->traits) + ((pkt->length + 3) & ~3U);
}

u8 *shca_packet_build(const struct shca_packet *pkt, u8 *bytes)
{
	u32 pad = -pkt->length & 3;
	u8 *at = bytes + 4;

	bytes[0] = pkt->opcode | (pkt->traits & SHCA_IS_XRC ? SHCA_XRC : 0);
	bytes[1] = (pkt->solicited ? BTH_SOLICITED : 0) | BTH_MIGRATED | pad << BTH_PAD_SHIFT;
	put_unaligned_be16(pkt->pkey, bytes + 2);
	give32(&at, pkt->dest_qpn & SHCA_24_BITS);
	give32(&at, (pkt->ack_request ? BTH_ACK_REQUEST : 0) | (pkt->psn & SHCA_24_BITS));

	if (pkt->traits & SHCA_HAS_XRCETH)
		give32(&at, pkt->srqn & SHCA_24_BITS);
	if (pkt->traits & SHCA_HAS_DETH) {
		give32(&at, pkt->qkey);
		give32(&at, pkt->src_qpn);
	}
	if (pkt->traits & SHCA_HAS_FETH)
		give32(&at, pkt->feth);
	if (pkt->traits & (SHCA_HAS_RETH | SHCA_HAS_ATOMIC_ETH)) {
		give64(&at, pkt->va);
		give32(&at, pkt->rkey);
	}
	if (pkt->traits & SHCA_HAS_RETH)
		give32(&at, pkt->dma_length);
	if (pkt->traits & SHCA_HAS_ATOMIC_ETH) {
		give64(&at, pkt->swap_add);
		give64(&at, pkt->compare);
	}
	if (pkt->traits & SHCA_HAS_AETH)
		give32(&at, (u32)pkt->syndrome << 24 | (pkt->msn & SHCA_24_BITS));
	if (pkt->traits & SHCA_HAS_ATOMIC_ACK_ETH)
		give64(&at, pkt->original);
	if (pkt->traits & (SHCA_HAS_IMM | SHCA_HAS_IETH))
		give32(&at, pkt->immediate);

	/* The payload is about to cover the rest of this word. */
	if (pad)
		put_unaligned_be32(0, at + (pkt->length & ~3U));
	return at;
}
