// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The port's packets, into and out of the datagrams of the InfiniBand tunnel. */
#include "mthca/card/parts.h"

/* QPs wait at the first of these, which leaves room for the node's own frames. */
#define LOOPBACK_PACKETS 256
#define LOOPBACK_FRAMES	 1024

static_assert(sizeof(struct shca_message) <= MT_PIECE_BYTES, "the node's frames need no padding");

void mt_tunnel_init(struct mt_tunnel *tunnel, u32 seed)
{
	tunnel->frame_id = seed;
	tunnel->loopback = (struct mt_fifo){ sizeof(struct mt_frame), LOOPBACK_FRAMES };
}

static void loop_back(struct mt_card *card, const struct shca_tunnel_header *header,
		      const u8 *bytes)
{
	struct mt_frame *frame = mt_fifo_add(&card->tunnel.loopback);

	if (frame) {
		frame->header = *header;
		memcpy(frame->bytes, bytes, header->size);
	} else {
		card->counters[SHCA_TX_DROPPED]++;
	}
}

/* A @to of NULL is everyone. A frame that needs pieces is followed by zeroes, for padding. */
static void send_frame(struct mt_card *card, const struct shca_endpoint *to, u8 kind,
		       const u8 *bytes, u32 size)
{
	struct shca_tunnel_header header = {
		.kind = kind,
		.jack = card->node.jack,
		.fabric = card->identity.fabric,
		.size = size,
		.pieces = 1,
	};

	if (to == &card->node.self.endpoint) {
		loop_back(card, &header, bytes);
		return;
	}
	header.pieces = DIV_ROUND_UP(size, MT_PIECE_BYTES);
	header.id = header.pieces > 1 ? ++card->tunnel.frame_id : 0;
	for (; header.piece < header.pieces; header.piece++, bytes += shca_piece_bytes(&header))
		mt_board_send(to ? to->ipv6 : NULL, &header, bytes);
}

void shca_host_frame(struct shca_node *node, enum shca_audience audience,
		     const struct shca_endpoint *to, u8 kind, const u8 *bytes, u32 size)
{
	/* A card has no peers but those of its Ethernet segment. */
	if (audience != SHCA_TO_PEERS)
		send_frame(mt_card_of(node->port), audience == SHCA_TO_ONE ? to : NULL, kind, bytes,
			   size);
}

/* A multicast packet waits for no other port, lest one that has stalled should hold up the rest. */
static bool has_room(const struct mt_card *card, const struct shca_route *route)
{
	const struct shca_endpoint *to = &card->node.self.endpoint;
	u8 kind;

	if (!route->local && !route->jacks)
		return true;
	if (!route->local)
		to = shca_node_endpoint(&card->node, __builtin_ctzll(route->jacks), &kind);
	if (to == &card->node.self.endpoint)
		return card->tunnel.loopback.count < LOOPBACK_PACKETS;
	return mt_board_ready(to->ipv6);
}

u8 *shca_host_packet_begin(struct shca_qp *qp, const struct shca_path *path, u32 dest_qpn, u32 size)
{
	struct mt_card *card = mt_card_of(qp->port);
	struct mt_tunnel *tunnel = &card->tunnel;
	const struct shca_lrh *lrh = &tunnel->route.lrh;

	(void)dest_qpn;
	shca_node_route(&card->node, path, !qp->qpn, &tunnel->route);
	if (!has_room(card, &tunnel->route)) {
		tunnel->refused = true;
		return NULL;
	}
	tunnel->draft.header.size = shca_link_header_bytes(lrh->global) + size + SHCA_ICRC_BYTES;
	return shca_link_build(tunnel->draft.bytes, lrh, path, size);
}

void shca_host_packet_commit(struct shca_qp *qp)
{
	struct mt_card *card = mt_card_of(qp->port);
	const struct shca_route *route = &card->tunnel.route;
	u32 size = card->tunnel.draft.header.size;
	u8 *bytes = card->tunnel.draft.bytes;
	u64 jacks;

	if (!route->local && !route->jacks) {
		card->counters[SHCA_TX_NOT_FORWARDED]++;
		return;
	}
	card->counters[SHCA_IB_TX_PACKETS]++;
	card->counters[SHCA_IB_TX_WORDS] += size / 4;
	card->counters[SHCA_IB_TX_MULTICASTS] += shca_lid_is_multicast(route->lrh.dlid);

	shca_link_seal(bytes, size);
	memset(bytes + size, 0, SHCA_MAX_PIECES);
	for (jacks = route->jacks; jacks; jacks &= jacks - 1) {
		u8 kind;
		const struct shca_endpoint *to = shca_node_endpoint(&card->node,
								    __builtin_ctzll(jacks), &kind);

		send_frame(card, to, kind, bytes, size);
	}
	if (route->local)
		send_frame(card, &card->node.self.endpoint, SHCA_FRAME_PORT, bytes, size);
}

static enum shca_counter take_packet(struct mt_card *card, const u8 *bytes, u32 size)
{
	struct shca_origin origin;
	struct shca_lrh lrh;
	enum shca_counter cause = shca_link_parse(&lrh, bytes, size);
	u32 headers, qpn;

	if (cause)
		return cause;
	headers = shca_link_header_bytes(lrh.global);
	qpn = shca_bth_dest_qpn(bytes + headers);
	card->counters[SHCA_IB_RX_PACKETS]++;
	card->counters[SHCA_IB_RX_WORDS] += size / 4;
	card->counters[SHCA_IB_RX_MULTICASTS] += qpn == SHCA_MULTICAST_QPN;
	if (!shca_link_intact(bytes, size))
		return SHCA_RX_BAD_ICRC;
	cause = shca_node_admit(&card->node, &lrh, bytes, &origin);
	if (cause || mt_faulty(card, MT_FAULT_PACKETS))
		return cause;

	size -= headers + SHCA_ICRC_BYTES;
	if (qpn == SHCA_MULTICAST_QPN)
		mt_group_deliver(card, &origin, bytes + headers, size);
	else
		mt_qp_deliver(card, qpn, &origin, bytes + headers, size);
	return SHCA_OK;
}

static void take_frame(struct mt_card *card, const struct shca_tunnel_header *header,
		       const u8 *bytes)
{
	if (header->kind == SHCA_FRAME_PORT)
		card->counters[take_packet(card, bytes, header->size)]++;
	else
		mt_port_receive(card, header, bytes);
}

static void take_piece(struct mt_card *card, const struct shca_tunnel_header *header,
		       const u8 *bytes)
{
	struct mt_frame *frame = &card->tunnel.partial[header->id % MT_PARTIAL_FRAMES];
	size_t size = shca_piece_bytes(header);

	if (!frame->missing || frame->header.id != header->id ||
	    frame->header.size != header->size || frame->header.pieces != header->pieces) {
		card->counters[SHCA_RX_INCOMPLETE] += !!frame->missing;
		frame->header = *header;
		frame->missing = BIT(header->pieces) - 1;
	}
	memcpy(frame->bytes + header->piece * size, bytes, size);
	frame->missing &= ~BIT(header->piece);
	if (!frame->missing)
		take_frame(card, &frame->header, frame->bytes);
}

void mt_card_receive(struct mt_card *card, const u8 *datagram, u32 size)
{
	struct shca_tunnel_header header;
	enum shca_counter cause = shca_tunnel_parse(&header, datagram, size);

	if (!cause && header.fabric != card->identity.fabric)
		cause = SHCA_RX_FOREIGN_FABRIC;
	if (cause)
		card->counters[cause]++;
	else if (header.pieces > 1)
		take_piece(card, &header, datagram + SHCA_TUNNEL_BYTES);
	else
		take_frame(card, &header, datagram + SHCA_TUNNEL_BYTES);
}

void mt_tunnel_run(struct mt_card *card)
{
	struct mt_fifo *loopback = &card->tunnel.loopback;
	struct mt_frame frame;
	u32 left;

	/* A frame may bring more frames, which move the queue's memory. */
	for (left = loopback->count; left; left--) {
		const struct mt_frame *first = mt_fifo_at(loopback, 0);

		memcpy(&frame, first, offsetof(struct mt_frame, bytes) + first->header.size);
		mt_fifo_drop(loopback);
		take_frame(card, &frame.header, frame.bytes);
	}
}
