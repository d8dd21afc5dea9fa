// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/roce.h"

#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/udp.h>
#include <rdma/ib_verbs.h>

#include "hca/wire/packet.h"
#include "netdev/address.h"

/* NULL if the path's source address has gone. */
static struct net_device *source_netdev(struct shca_netport *port, const struct shca_path *path)
{
	const struct shca_address *source = rcu_dereference(port->addresses[path->sgid_index]);

	return source ? source->ndev : NULL;
}

static bool is_own_address(const struct shca_netport *port, const struct net_device *ndev,
			   const struct shca_gid *gid)
{
	const struct shca_address *peer;

	if (!ndev)
		return false;
	peer = shca_address_find(dev_net(ndev), shca_gid_addr(gid), ndev->ifindex);
	return peer && peer->port == port;
}

bool shca_roce_stays_unseen(struct shca_netport *port, const struct shca_path *path)
{
	struct net_device *ndev = source_netdev(port, path);

	return is_own_address(port, ndev, &path->dgid) && !dev_nit_active(ndev);
}

u8 *shca_roce_begin(struct shca_tx *tx, struct shca_netport *port,
		    const struct shca_tx_request *request)
{
	const struct shca_path *path = request->path;
	u32 flags = request->flags;
	const struct shca_flow flow = {
		.saddr = *shca_gid_addr(&path->sgid),
		.daddr = *shca_gid_addr(&path->dgid),
		.ndev = source_netdev(port, path),
		.label = path->flow_label,
		.sport = rdma_get_udp_sport(path->flow_label, request->src_qpn, request->dest_qpn),
		.dport = SHCA_ROCE_UDP_PORT,
		.traffic_class = path->traffic_class,
		.hop_limit = path->hop_limit,
	};

	if (is_own_address(port, flow.ndev, &path->dgid))
		flags |= SHCA_BUNDLE_INTERNAL;
	tx->size = request->size;
	tx->packet = shca_bundle_reserve(&tx->bundle, port, &flow, tx->size + SHCA_ICRC_BYTES,
					 flags);
	return tx->packet;
}

void shca_roce_commit(struct shca_tx *tx, u32 marks)
{
	u32 size = tx->size + SHCA_ICRC_BYTES;

	if (shca_bundle_needs_icrc(&tx->bundle))
		shca_icrc_write(shca_icrc_seed_roce(shca_bundle_headers(&tx->bundle, size)),
				tx->packet, tx->size);
	if (marks & SHCA_TX_CORRUPTED)
		shca_tx_corrupt(tx->packet + tx->size);
	if (marks & SHCA_TX_CONGESTED)
		shca_bundle_mark_congested(&tx->bundle);
	shca_bundle_add(&tx->bundle, size);
}

bool shca_roce_target(struct shca_netport *port, const struct sk_buff *skb,
		      const struct shca_rx_cb *at, struct shca_rx_target *target)
{
	u8 copy[SHCA_BTH_BYTES];

	if (shca_rx_size(at) < SHCA_BTH_BYTES + SHCA_ICRC_BYTES) {
		shca_count(port, SHCA_RX_TRUNCATED, 1);
		return false;
	}
	target->qpn = shca_bth_dest_qpn(shca_rx_view(skb, at->offset, sizeof(copy), copy));
	return true;
}

static bool icrc_valid(const u8 *headers, const struct shca_rx_packet *packet)
{
	return shca_icrc_valid(shca_icrc_seed_roce(headers), packet->bytes, packet->size);
}

/* A UD receive shows the IPv4 header in the second half of the GRH. */
static bool unwrap_ipv4(struct sk_buff *skb, struct shca_rx_packet *packet, u32 udp_bytes)
{
	struct iphdr *ip = (struct iphdr *)(packet->grh + SHCA_GRH_BYTES - sizeof(*ip));
	const struct shca_rx_cb *cb = shca_rx_cb(skb);

	memset(packet->grh, 0, SHCA_GRH_BYTES - sizeof(*ip));
	*ip = *ip_hdr(skb);
	ip->tot_len = htons(sizeof(*ip) + udp_bytes);
	be16_add_cpu(&ip->id, cb->number);
	ipv6_addr_set_v4mapped(ip->saddr, (struct in6_addr *)&packet->origin.sgid);
	ipv6_addr_set_v4mapped(ip->daddr, (struct in6_addr *)&packet->origin.dgid);

	if (cb->way != SHCA_UNSEALED && !icrc_valid((u8 *)ip, packet)) {
		/* GRO also merges packets whose IDs are all the same, and does not say so. */
		ip->id = ip_hdr(skb)->id;
		if (!cb->number || !icrc_valid((u8 *)ip, packet))
			return false;
	}
	if ((packet->bytes[0] & SHCA_SERVICE_MASK) == SHCA_UD)
		ip_send_check(ip);
	return true;
}

static bool unwrap_ipv6(struct sk_buff *skb, struct shca_rx_packet *packet, u32 udp_bytes)
{
	struct ipv6hdr *ip = (struct ipv6hdr *)packet->grh;

	*ip = *ipv6_hdr(skb);
	ip->payload_len = htons(udp_bytes);
	memcpy(&packet->origin.sgid, &ip->saddr, sizeof(ip->saddr));
	memcpy(&packet->origin.dgid, &ip->daddr, sizeof(ip->daddr));
	return shca_rx_cb(skb)->way == SHCA_UNSEALED || icrc_valid(packet->grh, packet);
}

enum shca_counter shca_roce_unwrap(struct sk_buff *skb, struct shca_rx_packet *packet)
{
	struct udphdr *udp = (struct udphdr *)(packet->grh + SHCA_GRH_BYTES);
	u32 udp_bytes = sizeof(*udp) + packet->size;
	bool ipv4 = ip_hdr(skb)->version == 4;

	packet->size -= SHCA_ICRC_BYTES;
	packet->origin = (struct shca_origin){
		.grh = packet->grh,
		.vlan = shca_rx_cb(skb)->vlan,
		.ipv4 = ipv4,
	};

	packet->congested = INET_ECN_is_ce(ipv4 ? ip_hdr(skb)->tos :
						  ipv6_get_dsfield(ipv6_hdr(skb)));

	*udp = *udp_hdr(skb);
	udp->len = htons(udp_bytes);
	if (ipv4 ? unwrap_ipv4(skb, packet, udp_bytes) : unwrap_ipv6(skb, packet, udp_bytes))
		return SHCA_OK;
	return SHCA_RX_BAD_ICRC;
}
