// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/bundle.h"

#include <linux/etherdevice.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_route.h>
#include <net/udp.h>

#include "netdev/pages.h"
#include "netdev/receive.h"

#define MAX_DATAGRAMS	    64
#define MAX_BYTES	    (U16_MAX - LL_MAX_HEADER - SHCA_IPV6_BYTES - SHCA_UDP_BYTES)
#define PACED_BACKLOG_BYTES SZ_256K
#define DEFAULT_HOP_LIMIT   64

static bool is_ipv4(const struct shca_bundle *bundle)
{
	return ipv6_addr_v4mapped(&bundle->flow.daddr);
}

/* A capture at either end of a veth pair, or under a VLAN, would show a bundle uncut. */
static bool is_watched(struct net_device *ndev)
{
	struct net_device *peer;

	if (dev_nit_active(ndev))
		return true;
	if (is_vlan_dev(ndev))
		return is_watched(vlan_dev_real_dev(ndev));
	peer = ndev->netdev_ops->ndo_get_peer_dev ? ndev->netdev_ops->ndo_get_peer_dev(ndev) : NULL;
	return peer && dev_nit_active(peer);
}

static bool is_open_for(const struct shca_bundle *bundle, const struct shca_flow *flow)
{
	const struct shca_flow *own = &bundle->flow;

	return bundle->skb && own->ndev == flow->ndev && own->sport == flow->sport &&
	       own->label == flow->label && own->traffic_class == flow->traffic_class &&
	       own->hop_limit == flow->hop_limit && ipv6_addr_equal(&own->daddr, &flow->daddr) &&
	       ipv6_addr_equal(&own->saddr, &flow->saddr);
}

struct dst_entry *shca_bundle_route(const struct shca_bundle *bundle, const struct shca_flow *flow)
{
	return is_open_for(bundle, flow) ? bundle->dst : shca_route(flow);
}

static bool accepts(const struct shca_bundle *bundle, const struct shca_flow *flow, u32 size,
		    u32 flags)
{
	if (!is_open_for(bundle, flow) || (flags & ~bundle->flags))
		return false;
	return !bundle->count || (bundle->count < bundle->limit && size <= bundle->datagram_bytes &&
				  bundle->skb->data_len + size <= MAX_BYTES &&
				  skb_shinfo(bundle->skb)->nr_frags < MAX_SKB_FRAGS);
}

static void put_headers(struct shca_bundle *bundle)
{
	const struct shca_flow *flow = &bundle->flow;
	u8 hop_limit = flow->hop_limit ?: DEFAULT_HOP_LIMIT;
	struct sk_buff *skb = bundle->skb;
	struct udphdr *udp;

	skb_reset_network_header(skb);
	if (is_ipv4(bundle)) {
		struct iphdr *ip = skb_put(skb, sizeof(*ip));

		*ip = (struct iphdr){
			.version = 4,
			.ihl = sizeof(*ip) / 4,
			.tos = flow->traffic_class,
			.frag_off = htons(IP_DF),
			.ttl = hop_limit,
			.protocol = IPPROTO_UDP,
		};
		ip->saddr = flow->saddr.s6_addr32[3];
		ip->daddr = flow->daddr.s6_addr32[3];
		skb->protocol = htons(ETH_P_IP);
	} else {
		struct ipv6hdr *ip = skb_put(skb, sizeof(*ip));

		ip6_flow_hdr(ip, flow->traffic_class, htonl(flow->label) & IPV6_FLOWLABEL_MASK);
		ip->nexthdr = IPPROTO_UDP;
		ip->hop_limit = hop_limit;
		ip->saddr = flow->saddr;
		ip->daddr = flow->daddr;
		skb->protocol = htons(ETH_P_IPV6);
	}
	skb_set_transport_header(skb, skb->len);
	udp = skb_put(skb, sizeof(*udp));
	*udp = (struct udphdr){ .source = htons(flow->sport), .dest = htons(flow->dport) };
	bundle->header_bytes = skb->len;
}

bool shca_bundle_congested(const struct shca_netport *port)
{
	return sk_wmem_alloc_get(port->backlog->sk) > PACED_BACKLOG_BYTES;
}

static bool start(struct shca_bundle *bundle, struct shca_netport *port,
		  const struct shca_flow *flow, u32 flags)
{
	bundle->skb = alloc_skb(LL_MAX_HEADER + SHCA_IPV6_BYTES + SHCA_UDP_BYTES,
				GFP_ATOMIC | __GFP_NOWARN);
	if (!bundle->skb)
		return false;
	skb_reserve(bundle->skb, LL_MAX_HEADER);

	bundle->port = port;
	bundle->flow = *flow;
	bundle->count = 0;
	bundle->dst = flow->ndev && !(flags & SHCA_BUNDLE_INTERNAL) ? shca_route(flow) : NULL;
	if (flags & SHCA_BUNDLE_INTERNAL ? dev_nit_active(flow->ndev) :
					   bundle->dst && is_watched(bundle->dst->dev))
		flags |= SHCA_BUNDLE_WATCHED;
	bundle->flags = flags;
	bundle->limit = flags & SHCA_BUNDLE_WATCHED ? 1 : MAX_DATAGRAMS;
	put_headers(bundle);
	return true;
}

u8 *shca_bundle_reserve(struct shca_bundle *bundle, struct shca_netport *port,
			const struct shca_flow *flow, u32 size, u32 flags)
{
	if (!accepts(bundle, flow, size, flags)) {
		shca_bundle_send(bundle);
		if (!start(bundle, port, flow, flags))
			return NULL;
	}
	return shca_pages_reserve(size);
}

static void set_lengths(struct shca_bundle *bundle, u32 size, u16 id)
{
	struct sk_buff *skb = bundle->skb;

	udp_hdr(skb)->len = htons(SHCA_UDP_BYTES + size);
	if (is_ipv4(bundle)) {
		ip_hdr(skb)->tot_len = htons(bundle->header_bytes + size);
		ip_hdr(skb)->id = htons(id);
	} else {
		ipv6_hdr(skb)->payload_len = udp_hdr(skb)->len;
	}
}

const u8 *shca_bundle_headers(struct shca_bundle *bundle, u32 size)
{
	/* Segmentation counts the IPv4 ID up from the bundle's, which is zero. */
	set_lengths(bundle, size, bundle->count);
	return bundle->skb->data;
}

void shca_bundle_add(struct shca_bundle *bundle, u32 size)
{
	shca_pages_attach(bundle->skb, size);
	if (!bundle->count++)
		bundle->datagram_bytes = size;
	else if (size < bundle->datagram_bytes)
		bundle->limit = bundle->count;
}

void shca_bundle_mark_congested(struct shca_bundle *bundle)
{
	if (is_ipv4(bundle))
		ip_hdr(bundle->skb)->tos |= INET_ECN_CE;
	else
		ipv6_change_dsfield(ipv6_hdr(bundle->skb), 0xff, INET_ECN_CE);
}

/* A lone datagram has no UDP checksum, as RoCEv2 asks, but segmentation insists on one. */
static void request_segmentation(struct shca_bundle *bundle)
{
	const struct shca_flow *flow = &bundle->flow;
	struct sk_buff *skb = bundle->skb;
	u32 length = SHCA_UDP_BYTES + skb->data_len;

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = bundle->datagram_bytes;
	skb_shinfo(skb)->gso_segs = bundle->count;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp_hdr(skb)->check =
		is_ipv4(bundle) ? ~udp_v4_check(length, ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, 0) :
				  ~udp_v6_check(length, &flow->saddr, &flow->daddr, 0);
}

/* Captures on the netdev see it as a frame that the netdev has sent to its own address. */
static void show_to_captures(const struct shca_bundle *bundle, struct sk_buff *skb)
{
	struct net_device *ndev = bundle->flow.ndev;

	if (is_ipv4(bundle))
		ip_send_check(ip_hdr(skb));
	skb->dev = ndev;
	eth_header(skb, ndev, ntohs(skb->protocol), ndev->dev_addr, NULL, skb->len);
	dev_queue_xmit_nit(skb, ndev);
	__skb_pull(skb, ETH_HLEN);
}

static enum shca_counter output(struct shca_bundle *bundle, struct sk_buff *skb)
{
	struct dst_entry *dst = bundle->dst;
	struct net *net;
	int err;

	if (bundle->flags & SHCA_BUNDLE_INTERNAL) {
		if (bundle->flags & SHCA_BUNDLE_WATCHED)
			show_to_captures(bundle, skb);
		shca_receive_internal(bundle->port, skb, bundle->flow.ndev,
				      shca_bundle_needs_icrc(bundle));
		return SHCA_OK;
	}
	if (!dst || bundle->header_bytes + bundle->datagram_bytes > dst_mtu(dst)) {
		kfree_skb(skb);
		return dst ? SHCA_TX_TOO_BIG : SHCA_TX_NO_ROUTE;
	}

	bundle->transmitted += bundle->count;
	if (bundle->flags & SHCA_BUNDLE_PACED)
		skb_set_owner_w(skb, bundle->port->backlog->sk);
	skb->priority = rt_tos2priority(bundle->flow.traffic_class);
	skb_dst_set_noref(skb, dst);
	net = dev_net(bundle->flow.ndev);
	err = is_ipv4(bundle) ? ip_local_out(net, NULL, skb) : ip6_local_out(net, NULL, skb);
	return net_xmit_eval(err) ? SHCA_TX_DROPPED : SHCA_OK;
}

void shca_bundle_send(struct shca_bundle *bundle)
{
	struct sk_buff *skb = bundle->skb;
	enum shca_counter cause;
	u32 bytes;

	if (!skb)
		return;
	if (!bundle->count) {
		bundle->skb = NULL;
		consume_skb(skb);
		return;
	}

	bytes = skb->data_len;
	set_lengths(bundle, bytes, 0);
	if (bundle->count > 1)
		request_segmentation(bundle);
	bundle->skb = NULL;

	cause = output(bundle, skb);
	if (cause == SHCA_TX_TOO_BIG) {
		bytes = bundle->header_bytes + bundle->datagram_bytes;
		shca_drop(bundle->port, cause, bundle->count, bytes, dst_mtu(bundle->dst));
		net_warn_ratelimited(
			"softhca: %s: a packet of %u bytes exceeds the path's MTU of %u\n",
			netdev_name(bundle->flow.ndev), bytes, dst_mtu(bundle->dst));
	} else if (cause) {
		shca_count(bundle->port, cause, bundle->count);
	} else {
		shca_count(bundle->port, SHCA_TX_PACKETS, bundle->count);
		shca_count(bundle->port, SHCA_TX_BYTES, bytes);
	}
}
