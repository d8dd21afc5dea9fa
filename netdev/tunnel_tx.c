// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sending through the tunnel. A packet for one port that fits the path is built in place. Any
 * other is built aside, and then copied once for each destination, in pieces if need be.
 */
#include <rdma/ib_verbs.h>

#include "hca/host.h"
#include "netdev/tunnel.h"

/* The packet that this CPU is writing */
struct draft {
	struct shca_route route;
	struct shca_frame frame;
	struct shca_endpoint own;
	bool in_place;
	u8 aside[SHCA_MAX_LINK_BYTES] __aligned(8);
};

static struct draft __percpu *drafts;

static bool has_ipv4(const struct shca_endpoint *endpoint)
{
	return get_unaligned_be32(endpoint->ipv4);
}

static bool has_ipv6(const struct shca_endpoint *endpoint)
{
	return get_unaligned_be16(endpoint->ipv6);
}

static bool has_link_local(const struct shca_endpoint *endpoint)
{
	return get_unaligned_be16(endpoint->ipv6) == 0xfe80;
}

static void address_of(const struct shca_endpoint *endpoint, bool ipv4, struct in6_addr *address)
{
	if (ipv4)
		ipv6_addr_set_v4mapped(get_unaligned((const __be32 *)endpoint->ipv4), address);
	else
		memcpy(address, endpoint->ipv6, sizeof(*address));
}

/* Link-local addresses reach each other whatever the IPv4 set-up is, so they come first. */
static void choose_address(const struct shca_endpoint *own, const struct shca_endpoint *to,
			   struct in6_addr *address)
{
	address_of(to,
		   has_ipv4(own) && has_ipv4(to) && !(has_link_local(own) && has_link_local(to)),
		   address);
}

/* A @to of NULL is this port itself. The flow has no netdev if it cannot be sent. */
static void make_flow(struct shca_flow *flow, const struct shca_fabric *fabric,
		      const struct shca_frame *frame, const struct shca_endpoint *own,
		      const struct in6_addr *to)
{
	*flow = (struct shca_flow){
		.sport = frame->sport ?: SHCA_TUNNEL_UDP_PORT,
		.dport = SHCA_TUNNEL_UDP_PORT,
	};
	if (to) {
		bool ipv4 = ipv6_addr_v4mapped(to);

		if (ipv6_addr_any(to) || !(ipv4 ? has_ipv4(own) : has_ipv6(own)))
			return;
		address_of(own, ipv4, &flow->saddr);
		flow->daddr = *to;
	}
	flow->ndev = fabric->port->ndev;
}

static bool is_internal(const struct shca_flow *flow)
{
	return flow->ndev && ipv6_addr_any(&flow->daddr);
}

/* The most of a frame that one datagram of @flow can hold. */
static u32 room_in(const struct shca_tx *tx, const struct shca_flow *flow)
{
	const u32 overhead = SHCA_IPV6_BYTES + SHCA_UDP_BYTES + SHCA_TUNNEL_BYTES;
	const u32 least = DIV_ROUND_UP(SHCA_MAX_LINK_BYTES, SHCA_MAX_PIECES);
	struct dst_entry *dst = flow->ndev && !is_internal(flow) ?
					shca_bundle_route(&tx->bundle, flow) :
					NULL;

	return dst ? max(dst_mtu(dst), overhead + least) - overhead : SHCA_MAX_LINK_BYTES;
}

/* Starts a datagram, and returns the place for its share of the frame. */
static u8 *begin_datagram(struct shca_tx *tx, struct shca_fabric *fabric,
			  const struct shca_flow *flow, const struct shca_tunnel_header *header,
			  u32 flags)
{
	u32 size = SHCA_TUNNEL_BYTES + shca_piece_bytes(header);
	u8 *room = shca_bundle_reserve(&tx->bundle, fabric->port, flow, size,
				       flags | (is_internal(flow) ? SHCA_BUNDLE_INTERNAL : 0));

	if (!room)
		return NULL;
	shca_tunnel_build(room, header);
	return room + SHCA_TUNNEL_BYTES;
}

static void send_pieces(struct shca_tx *tx, struct shca_fabric *fabric,
			const struct shca_frame *frame, const struct shca_flow *flow)
{
	struct shca_tunnel_header header = frame->header;
	u32 size, done = 0;

	header.pieces = DIV_ROUND_UP(header.size, room_in(tx, flow));
	header.id = header.pieces > 1 ? atomic_inc_return(&fabric->frame_id) : 0;
	size = shca_piece_bytes(&header);

	for (header.piece = 0; header.piece < header.pieces; header.piece++) {
		u8 *room = begin_datagram(tx, fabric, flow, &header, frame->flags);
		u32 share = min(size, header.size - done);

		if (!room) {
			shca_count(fabric->port, SHCA_TX_DROPPED, 1);
			return;
		}
		shca_host_copy(room, frame->bytes + done, share);
		memset(room + share, 0, size - share);
		done += share;
		shca_bundle_add(&tx->bundle, SHCA_TUNNEL_BYTES + size);
	}
}

void shca_tunnel_send_to(struct shca_tx *tx, struct shca_fabric *fabric,
			 const struct shca_frame *frame, const struct shca_endpoint *own,
			 const struct in6_addr *to)
{
	struct shca_flow flow;

	make_flow(&flow, fabric, frame, own, to);
	if (flow.ndev)
		send_pieces(tx, fabric, frame, &flow);
}

static void flow_to(struct shca_flow *flow, const struct shca_fabric *fabric,
		    const struct shca_frame *frame, const struct shca_endpoint *own,
		    const struct shca_endpoint *to)
{
	struct in6_addr address;

	if (to)
		choose_address(own, to, &address);
	make_flow(flow, fabric, frame, own, to ? &address : NULL);
}

void shca_tunnel_send(struct shca_tx *tx, struct shca_fabric *fabric,
		      const struct shca_frame *frame, const struct shca_endpoint *own,
		      const struct shca_endpoint *to)
{
	struct shca_flow flow;

	flow_to(&flow, fabric, frame, own, to);
	send_pieces(tx, fabric, frame, &flow);
}

/* Takes one destination off the draft's route. */
static void next_flow(struct shca_fabric *fabric, struct draft *draft, struct shca_flow *flow)
{
	const struct shca_endpoint *found;
	struct shca_endpoint to;
	unsigned int sequence;

	if (!draft->route.jacks) {
		draft->route.local = false;
		draft->frame.header.kind = SHCA_FRAME_PORT;
		flow_to(flow, fabric, &draft->frame, &draft->own, NULL);
		return;
	}
	do {
		sequence = read_seqbegin(&fabric->lock);
		found = shca_node_endpoint(&fabric->node, __ffs64(draft->route.jacks),
					   &draft->frame.header.kind);
		to = *found;
	} while (read_seqretry(&fabric->lock, sequence));
	draft->route.jacks &= draft->route.jacks - 1;
	flow_to(flow, fabric, &draft->frame, &draft->own,
		found == &fabric->node.self.endpoint ? NULL : &to);
}

static u32 destinations(const struct shca_route *route)
{
	return hweight64(route->jacks) + route->local;
}

static void plan(struct shca_fabric *fabric, struct draft *draft,
		 const struct shca_tx_request *request)
{
	unsigned int sequence;

	do {
		sequence = read_seqbegin(&fabric->lock);
		shca_node_route(&fabric->node, request->path, !request->src_qpn, &draft->route);
		draft->own = fabric->node.self.endpoint;
		draft->frame.header = (struct shca_tunnel_header){
			.jack = fabric->node.jack,
			.fabric = fabric->id,
			.pieces = 1,
		};
	} while (read_seqretry(&fabric->lock, sequence));

	draft->frame.header.size = shca_link_header_bytes(draft->route.lrh.global) + request->size +
				   SHCA_ICRC_BYTES;
	draft->frame.sport = rdma_get_udp_sport(0, request->src_qpn, request->dest_qpn);
	draft->frame.flags = request->flags;
}

u8 *shca_tunnel_begin(struct shca_tx *tx, struct shca_netport *port,
		      const struct shca_tx_request *request)
{
	struct draft *draft = this_cpu_ptr(drafts);
	struct shca_fabric *fabric = port->fabric;

	plan(fabric, draft, request);
	tx->packet = draft->aside;
	draft->in_place = false;
	if (destinations(&draft->route) == 1) {
		struct shca_route route = draft->route;
		struct shca_flow flow;

		next_flow(fabric, draft, &flow);
		draft->route = route;
		draft->in_place = draft->frame.header.size <= room_in(tx, &flow);
		if (draft->in_place)
			tx->packet = begin_datagram(tx, fabric, &flow, &draft->frame.header,
						    request->flags);
	}
	if (!tx->packet)
		return NULL;
	return shca_link_build(tx->packet, &draft->route.lrh, request->path, request->size);
}

static void seal(u8 *packet, const struct draft *draft, u32 marks)
{
	u32 size = draft->frame.header.size;

	shca_link_seal(packet, size);
	if (marks & SHCA_TX_CORRUPTED)
		shca_tx_corrupt(packet + size - SHCA_ICRC_BYTES);
	if (marks & SHCA_TX_CONGESTED)
		packet[shca_link_header_bytes(draft->route.lrh.global) + SHCA_BTH_FECN_BYTE] |=
			SHCA_BTH_FECN;
}

void shca_tunnel_commit(struct shca_tx *tx, struct shca_netport *port, u32 marks)
{
	struct draft *draft = this_cpu_ptr(drafts);
	u32 size = draft->frame.header.size;
	struct shca_flow flow;

	if (!destinations(&draft->route)) {
		shca_count(port, SHCA_TX_NOT_FORWARDED, 1);
		return;
	}
	shca_count(port, SHCA_IB_TX_PACKETS, 1);
	shca_count(port, SHCA_IB_TX_WORDS, size / 4);
	if (shca_lid_is_multicast(draft->route.lrh.dlid))
		shca_count(port, SHCA_IB_TX_MULTICASTS, 1);

	if (draft->in_place) {
		/* The switch checks an ICRC even when it is on this host. */
		if (!draft->route.local || shca_bundle_needs_icrc(&tx->bundle))
			seal(tx->packet, draft, marks);
		shca_bundle_add(&tx->bundle, SHCA_TUNNEL_BYTES + size);
		return;
	}

	seal(draft->aside, draft, marks);
	draft->frame.bytes = draft->aside;
	while (destinations(&draft->route)) {
		next_flow(port->fabric, draft, &flow);
		send_pieces(tx, port->fabric, &draft->frame, &flow);
	}
}

u16 shca_tunnel_loop_lid(struct shca_netport *port, const struct shca_path *path)
{
	struct shca_fabric *fabric = port->fabric;
	unsigned int sequence;
	u16 lid;

	do {
		sequence = read_seqbegin(&fabric->lock);
		lid = shca_node_loop_lid(&fabric->node, path);
	} while (read_seqretry(&fabric->lock, sequence));
	return lid;
}

int shca_tunnel_init(void)
{
	drafts = alloc_percpu(struct draft);
	return drafts ? 0 : -ENOMEM;
}

void shca_tunnel_exit(void)
{
	free_percpu(drafts);
}
