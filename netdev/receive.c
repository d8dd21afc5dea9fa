// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets are taken at the end of netfilter's LOCAL_IN chain. Unlike a socket, that sees bundles
 * whole, and leaves UDP port 4791 free for another driver to serve other addresses.
 */
#include "netdev/receive.h"

#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/route.h>
#include <net/udp.h>
#include <net/xfrm.h>

#include "hca/wire/icrc.h"
#include "hca/wire/packet.h"
#include "netdev/address.h"
#include "netdev/cpu.h"
#include "netdev/roce.h"
#include "netdev/tunnel.h"

#define MAX_DATAGRAM_BYTES (SHCA_TUNNEL_BYTES + SHCA_MAX_LINK_BYTES)

/* For a datagram that the NIC has spread over several buffers. */
static u8 __percpu *joined;

static void step(struct shca_rx_cb *cb)
{
	cb->offset += shca_rx_size(cb);
	cb->number++;
}

const u8 *shca_rx_view(const struct sk_buff *skb, u32 offset, u32 size, u8 *copy)
{
	u32 start = skb_headlen(skb);
	int i;

	for (i = 0; i < skb_shinfo(skb)->nr_frags && offset >= start; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];
		const u8 *bytes = skb_frag_address_safe(frag);

		if (bytes && offset + size <= start + skb_frag_size(frag))
			return bytes + (offset - start);
		start += skb_frag_size(frag);
	}
	return skb_header_pointer(skb, offset, size, copy);
}

bool shca_rx_next(struct shca_netport *port, struct sk_buff *skb, struct shca_rx_packet *packet)
{
	struct shca_rx_cb *cb = shca_rx_cb(skb);

	while (cb->offset < cb->end) {
		enum shca_counter cause;

		packet->size = shca_rx_size(cb);
		packet->bytes = shca_rx_view(skb, cb->offset, packet->size, this_cpu_ptr(joined));
		cause = port->fabric ? shca_tunnel_unwrap(port, skb, packet) :
				       shca_roce_unwrap(skb, packet);
		step(cb);
		if (!cause)
			return true;
		shca_count(port, cause, 1);
	}
	return false;
}

/* Hands the datagrams in @run to their target: in @skb itself if they are its last. */
static void deliver(struct shca_netport *port, struct sk_buff *skb, const struct shca_rx_cb *run,
		    const struct shca_rx_target *target, bool last)
{
	if (!last)
		skb = skb_clone(skb, GFP_ATOMIC);
	if (!skb) {
		shca_count(port, SHCA_RX_OVERRUN, 1);
		return;
	}
	*shca_rx_cb(skb) = *run;
	if (target->qpn == SHCA_MULTICAST_QPN)
		shca_deliver_multicast(port, &target->group, target->mlid, skb);
	else
		shca_deliver(port, target->qpn, skb);
}

static bool find_target(struct shca_netport *port, const struct sk_buff *skb,
			const struct shca_rx_cb *at, const struct shca_gid *group,
			struct shca_rx_target *target)
{
	memset(target, 0, sizeof(*target));
	if (port->fabric)
		return shca_tunnel_target(port, skb, at, target);
	if (!shca_roce_target(port, skb, at, target))
		return false;
	if (!group)
		return true;
	target->group = *group;
	if (target->qpn != SHCA_MULTICAST_QPN)
		shca_drop(port, SHCA_RX_UNKNOWN_QP, 1, target->qpn, 0);
	return target->qpn == SHCA_MULTICAST_QPN;
}

void shca_receive_sort(struct shca_netport *port, struct sk_buff *skb, const struct shca_gid *group)
{
	struct shca_rx_cb at = *shca_rx_cb(skb), run = {};
	struct shca_rx_target target, next;

	for (; at.offset < at.end; step(&at)) {
		bool found = find_target(port, skb, &at, group, &next);

		if (run.end && (!found || memcmp(&next, &target, sizeof(next)))) {
			deliver(port, skb, &run, &target, false);
			run.end = 0;
		}
		if (!found)
			continue;
		if (!run.end) {
			run = at;
			target = next;
		}
		run.end = at.offset + shca_rx_size(&at);
	}
	if (run.end)
		deliver(port, skb, &run, &target, true);
	else
		consume_skb(skb);
}

static enum shca_counter check_lengths(struct sk_buff *skb)
{
	const struct shca_rx_cb *cb = shca_rx_cb(skb);

	if (!skb_is_gso(skb) && ntohs(udp_hdr(skb)->len) != skb->len - skb_transport_offset(skb))
		return SHCA_RX_BAD_LENGTH;
	/* The ICRC is defined for neither IPv4 options nor IPv6 extension headers. */
	if (ip_hdr(skb)->version == 4 && ip_hdrlen(skb) != sizeof(struct iphdr))
		return SHCA_RX_BAD_ICRC;
	/* Reading fails only for memory that the CPU cannot see, such as a GPU's. */
	if (!shca_rx_size(cb) || skb_copy_bits(skb, skb->len - 1, this_cpu_ptr(joined), 1))
		return SHCA_RX_TRUNCATED;
	return shca_rx_size(cb) > MAX_DATAGRAM_BYTES ? SHCA_RX_BAD_LENGTH : SHCA_OK;
}

static void take(struct shca_netport *port, struct sk_buff *skb, u16 vlan, enum shca_way way,
		 const struct shca_gid *group)
{
	u32 offset = skb_transport_offset(skb) + sizeof(struct udphdr);
	u32 bytes = skb->len - offset;
	enum shca_counter cause;

	*shca_rx_cb(skb) = (struct shca_rx_cb){
		.offset = offset,
		.end = skb->len,
		.datagram_bytes = skb_shinfo(skb)->gso_size ?: bytes,
		.vlan = vlan,
		.way = way,
	};
	cause = check_lengths(skb);
	if (cause) {
		shca_count(port, cause, 1);
		kfree_skb(skb);
		return;
	}
	shca_count(port, SHCA_RX_PACKETS, shca_rx_datagrams(shca_rx_cb(skb)));
	shca_count(port, SHCA_RX_BYTES, bytes);

	/* The skb may wait in a QP's queue for longer than any of these last. */
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb_orphan(skb);
	skb->dev = NULL;
	shca_receive_sort(port, skb, group);
}

void shca_receive_internal(struct shca_netport *port, struct sk_buff *skb,
			   const struct net_device *ndev, bool sealed)
{
	take(port, skb, shca_vlan_of(ndev), sealed ? SHCA_INTERNAL : SHCA_UNSEALED, NULL);
}

static unsigned int take_roce(struct sk_buff *skb, const struct net *net,
			      const struct shca_gid *dgid, int ifindex)
{
	const struct in6_addr *daddr = shca_gid_addr(dgid);
	const struct shca_address *address;
	struct shca_netport *port;

	if (ipv6_addr_v4mapped(daddr) ? ipv4_is_multicast(daddr->s6_addr32[3]) :
					ipv6_addr_is_multicast(daddr)) {
		port = shca_netport_find(is_vlan_dev(skb->dev) ? vlan_dev_real_dev(skb->dev) :
								 skb->dev,
					 false);
		if (!port)
			return NF_ACCEPT;
		take(port, skb, shca_vlan_of(skb->dev), SHCA_WIRE, dgid);
		return NF_STOLEN;
	}

	address = shca_address_find(net, daddr, ifindex);
	if (!address)
		return NF_ACCEPT;
	take(address->port, skb, address->vlan, SHCA_WIRE, NULL);
	return NF_STOLEN;
}

static unsigned int take_tunnel(struct sk_buff *skb, struct net *net, int ifindex)
{
	struct shca_netport *port = shca_netport_find(dev_get_by_index_rcu(net, ifindex), true);

	if (!port)
		return NF_ACCEPT;
	take(port, skb, SHCA_NO_VLAN, SHCA_WIRE, NULL);
	return NF_STOLEN;
}

static unsigned int hook(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool ipv4 = state->pf == NFPROTO_IPV4;
	struct shca_gid dgid;
	unsigned int verdict;
	int ifindex;
	u16 dport;

	if ((ipv4 ? ip_hdr(skb)->protocol : ipv6_hdr(skb)->nexthdr) != IPPROTO_UDP ||
	    !pskb_may_pull(skb, skb_transport_offset(skb) + sizeof(struct udphdr)))
		return NF_ACCEPT;
	dport = ntohs(udp_hdr(skb)->dest);
	if (dport != SHCA_ROCE_UDP_PORT && dport != SHCA_TUNNEL_UDP_PORT)
		return NF_ACCEPT;
	/* UDP would check this next. What IPsec's policy refuses is left for UDP to drop. */
	if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, ipv4 ? AF_INET : AF_INET6))
		return NF_ACCEPT;

	if (ipv4) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, (struct in6_addr *)&dgid);
		ifindex = inet_iif(skb);
	} else {
		memcpy(&dgid, &ipv6_hdr(skb)->daddr, sizeof(dgid));
		ifindex = inet6_iif(skb);
	}

	shca_cpu_lock();
	verdict = dport == SHCA_ROCE_UDP_PORT ? take_roce(skb, state->net, &dgid, ifindex) :
						take_tunnel(skb, state->net, ifindex);
	shca_cpu_unlock();
	return verdict;
}

static const struct nf_hook_ops hooks[] = {
	{
		.hook = hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
	{
		.hook = hook,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
};

/* Every namespace gets the hooks, because a port's VLANs and macvlans can be in any. */
static int hooks_add(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void hooks_remove(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static struct pernet_operations hook_ops = { .init = hooks_add, .pre_exit = hooks_remove };

int shca_receive_init(void)
{
	int err;

	joined = __alloc_percpu(MAX_DATAGRAM_BYTES, SMP_CACHE_BYTES);
	if (!joined)
		return -ENOMEM;
	err = register_pernet_subsys(&hook_ops);
	if (err)
		free_percpu(joined);
	return err;
}

void shca_receive_exit(void)
{
	unregister_pernet_subsys(&hook_ops);
	free_percpu(joined);
}
