/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Receiving transport packets. One skb can hold many, each in a UDP datagram of its own. */
#ifndef SHCA_RECEIVE_H
#define SHCA_RECEIVE_H

#include "netdev/netport.h"

enum shca_way {
	SHCA_WIRE,
	SHCA_INTERNAL, /* it never left the port */
	SHCA_UNSEALED, /* nor was it given an ICRC */
};

/* The datagrams of an skb that are still to be read. */
struct shca_rx_cb {
	u32 offset;
	u32 end;
	u32 datagram_bytes; /* of all but the last */
	u16 number;	    /* of the next, within the whole skb */
	u16 vlan;
	u8 way;
};

static inline struct shca_rx_cb *shca_rx_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct shca_rx_cb) > sizeof(skb->cb));
	return (struct shca_rx_cb *)skb->cb;
}

/* Of the next datagram */
static inline u32 shca_rx_size(const struct shca_rx_cb *cb)
{
	return min(cb->datagram_bytes, cb->end - cb->offset);
}

static inline u32 shca_rx_datagrams(const struct shca_rx_cb *cb)
{
	return DIV_ROUND_UP(cb->end - cb->offset, cb->datagram_bytes);
}

/* Bytes that lie within @skb: in place if they are contiguous, or else in @copy. */
const u8 *shca_rx_view(const struct sk_buff *skb, u32 offset, u32 size, u8 *copy);

/* Whom a datagram is for */
struct shca_rx_target {
	struct shca_gid group; /* if @qpn is the multicast one */
	u32 qpn;
	u32 mlid; /* zero on RoCE */
};

/* Consumes @skb, whose control block is set. @group is its IP destination, if that is one. */
void shca_receive_sort(struct shca_netport *port, struct sk_buff *skb,
		       const struct shca_gid *group);

/* A packet with a good ICRC. It lasts until the next call on this CPU. */
struct shca_rx_packet {
	struct shca_origin origin;
	const u8 *bytes; /* from the BTH */
	u32 size;
	bool congested;				 /* the network has marked it so */
	u8 grh[SHCA_GRH_BYTES + 8] __aligned(8); /* and room for a UDP header after it */
};

/* Needs shca_cpu_lock(). Bad packets are counted and passed over. False at the end. */
bool shca_rx_next(struct shca_netport *port, struct sk_buff *skb, struct shca_rx_packet *packet);

/* Takes an skb, starting at its IP header, that @port has sent to itself from @ndev. */
void shca_receive_internal(struct shca_netport *port, struct sk_buff *skb,
			   const struct net_device *ndev, bool sealed);

int shca_receive_init(void);
void shca_receive_exit(void);

#endif
