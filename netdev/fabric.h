/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An InfiniBand port's node, run on a netdev: its lock, its worker and its settings. */
#ifndef SHCA_FABRIC_H
#define SHCA_FABRIC_H

#include "hca/subnet/node.h"
#include "netdev/netport.h"
#include "netdev/pieces.h"

#define SHCA_FABRIC_NAME_BYTES 32
#define SHCA_MAX_PEERS	       64

struct shca_settings {
	char name[SHCA_FABRIC_NAME_BYTES];
	bool cabled;
	u32 peer_count;
	struct in6_addr peers[SHCA_MAX_PEERS]; /* IPv4 is mapped */
};

struct shca_fabric {
	struct shca_netport *port;
	struct delayed_work work; /* the only sender of the node's frames, so they stay in order */
	struct sk_buff_head inbox;
	struct sk_buff_head outbox;
	struct shca_pieces pieces;
	atomic_t frame_id;

	/* For all below. The data path only reads, and reads again if a writer was there. */
	seqlock_t lock;
	bool enabled;
	u32 id;
	struct shca_settings settings;
	struct shca_node node;
};

/* Makes @port an InfiniBand port, until shca_netport_destroy(). It starts disabled. */
int shca_fabric_create(struct shca_netport *port, struct shca_port *hca, u64 guid,
		       const struct shca_settings *settings);
void shca_fabric_destroy(struct shca_fabric *fabric);
/* Disabling says goodbye to the subnet, and returns when the worker has stopped. */
void shca_fabric_enable(struct shca_fabric *fabric, bool enabled);
/* The netdev may have changed. */
void shca_fabric_update(struct shca_fabric *fabric);
void shca_fabric_configure(struct shca_fabric *fabric, const struct shca_settings *settings);
/* Takes an skb that holds a whole frame for the node, from its tunnel header on. */
void shca_fabric_receive(struct shca_fabric *fabric, struct sk_buff *skb);

/* From any context. Unlocking announces the node's events and lets it send what it has to. */
struct shca_node *shca_fabric_lock(struct shca_fabric *fabric, unsigned long *flags);
void shca_fabric_unlock(struct shca_fabric *fabric, unsigned long flags);
/* For a caller that has given the node nothing to send. */
void shca_fabric_unlock_quietly(struct shca_fabric *fabric, unsigned long flags);

/* The device layer supplies this. It is called with the lock held, and only while enabled. */
void shca_fabric_events(struct shca_netport *port, u32 events);

#endif
