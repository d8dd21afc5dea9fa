/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * UDP datagrams of one flow, gathered into one skb. The stack or the NIC cuts a bundle apart
 * (GSO), so all its datagrams but the last have the same size.
 */
#ifndef SHCA_BUNDLE_H
#define SHCA_BUNDLE_H

#include "hca/wire/icrc.h"
#include "netdev/netport.h"
#include "netdev/route.h"

/* Lives within one section under RCU and shca_cpu_lock(). All zeroes is an empty bundle. */
struct shca_bundle {
	struct sk_buff *skb;
	struct shca_netport *port;
	struct shca_flow flow;
	struct dst_entry *dst; /* NULL if the datagrams have nowhere to go */
	u32 flags;
	u32 header_bytes; /* IP and UDP */
	u32 datagram_bytes;
	u32 count;
	u32 limit;
	u32 transmitted; /* datagrams given to a netdev, for the caller to reset */
};

enum shca_bundle_flag {
	/* It goes to this same port, without a netdev. */
	SHCA_BUNDLE_INTERNAL = BIT(0),
	/* The sender has no window, so it waits while the netdev's queue is long. */
	SHCA_BUNDLE_PACED = BIT(1),
	/* Something looks at each datagram, so it travels alone, and with an ICRC. */
	SHCA_BUNDLE_WATCHED = BIT(2),
};

static inline bool shca_bundle_needs_icrc(const struct shca_bundle *bundle)
{
	return (bundle->flags & (SHCA_BUNDLE_INTERNAL | SHCA_BUNDLE_WATCHED)) !=
	       SHCA_BUNDLE_INTERNAL;
}

/* The route of @flow, which the open bundle may have looked up already. */
struct dst_entry *shca_bundle_route(const struct shca_bundle *bundle, const struct shca_flow *flow);
/* Whether paced senders should wait. */
bool shca_bundle_congested(const struct shca_netport *port);
/*
 * Room for one more datagram, or NULL if memory is short. What @bundle holds is sent first if
 * the datagram cannot join it. A @flow with no netdev is dropped and counted.
 */
u8 *shca_bundle_reserve(struct shca_bundle *bundle, struct shca_netport *port,
			const struct shca_flow *flow, u32 size, u32 flags);
/* The IP and UDP headers that the next datagram will have on the wire, if it has @size bytes. */
const u8 *shca_bundle_headers(struct shca_bundle *bundle, u32 size);
/* Adds the datagram that was written to that room. */
void shca_bundle_add(struct shca_bundle *bundle, u32 size);
/* Marks the bundle as a congested switch would. */
void shca_bundle_mark_congested(struct shca_bundle *bundle);
void shca_bundle_send(struct shca_bundle *bundle);

#endif
