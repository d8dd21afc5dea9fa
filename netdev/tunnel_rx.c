// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receiving from the tunnel. */
#include "netdev/tunnel.h"

#define HEADERS_BYTES (SHCA_TUNNEL_BYTES + SHCA_LRH_BYTES + SHCA_GRH_BYTES + SHCA_BTH_BYTES)

/* Frames for the node are copied out, and so are pieces, which come back when they are whole. */
static void gather(struct shca_netport *port, const struct shca_tunnel_header *header,
		   const struct sk_buff *skb, const struct shca_rx_cb *at)
{
	struct sk_buff *whole = shca_pieces_add(&port->fabric->pieces, port, header, skb,
						at->offset + SHCA_TUNNEL_BYTES);

	if (!whole)
		return;
	if (header->kind != SHCA_FRAME_PORT) {
		shca_fabric_receive(port->fabric, whole);
		return;
	}
	*shca_rx_cb(whole) = (struct shca_rx_cb){ .end = whole->len, .datagram_bytes = whole->len };
	shca_receive_sort(port, whole, NULL);
}

bool shca_tunnel_target(struct shca_netport *port, const struct sk_buff *skb,
			const struct shca_rx_cb *at, struct shca_rx_target *target)
{
	u32 size = shca_rx_size(at);
	struct shca_tunnel_header header;
	struct shca_origin origin;
	u8 copy[HEADERS_BYTES];
	enum shca_counter cause;
	struct shca_lrh lrh;
	const u8 *bytes = shca_rx_view(skb, at->offset, min_t(u32, size, sizeof(copy)), copy);

	cause = shca_tunnel_parse(&header, bytes, size);
	if (!cause && header.fabric != READ_ONCE(port->fabric->id))
		cause = SHCA_RX_FOREIGN_FABRIC;
	if (!cause && (header.pieces > 1 || header.kind != SHCA_FRAME_PORT)) {
		gather(port, &header, skb, at);
		return false;
	}
	bytes += SHCA_TUNNEL_BYTES;
	cause = cause ?: shca_link_parse(&lrh, bytes, header.size);
	if (cause) {
		shca_count(port, cause, 1);
		return false;
	}

	target->qpn = shca_bth_dest_qpn(bytes + shca_link_header_bytes(lrh.global));
	if (target->qpn == SHCA_MULTICAST_QPN) {
		shca_link_origin(&origin, &lrh, bytes);
		target->group = origin.dgid;
		target->mlid = lrh.dlid;
		shca_count(port, SHCA_IB_RX_MULTICASTS, 1);
	}
	shca_count(port, SHCA_IB_RX_PACKETS, 1);
	shca_count(port, SHCA_IB_RX_WORDS, header.size / 4);
	return true;
}

enum shca_counter shca_tunnel_unwrap(struct shca_netport *port, struct sk_buff *skb,
				     struct shca_rx_packet *packet)
{
	/* shca_tunnel_target() has checked the tunnel header. */
	const u8 *bytes = packet->bytes + SHCA_TUNNEL_BYTES;
	u32 size = packet->size - SHCA_TUNNEL_BYTES;
	struct shca_fabric *fabric = port->fabric;
	enum shca_counter cause;
	unsigned int sequence;
	struct shca_lrh lrh;

	cause = shca_link_parse(&lrh, bytes, size);
	if (cause)
		return cause;
	if (shca_rx_cb(skb)->way != SHCA_UNSEALED && !shca_link_intact(bytes, size))
		return SHCA_RX_BAD_ICRC;
	do {
		sequence = read_seqbegin(&fabric->lock);
		cause = shca_node_admit(&fabric->node, &lrh, bytes, &packet->origin);
	} while (read_seqretry(&fabric->lock, sequence));

	packet->bytes = bytes + shca_link_header_bytes(lrh.global);
	packet->size = size - shca_link_header_bytes(lrh.global) - SHCA_ICRC_BYTES;
	packet->congested = packet->bytes[SHCA_BTH_FECN_BYTE] & SHCA_BTH_FECN;
	return cause;
}
