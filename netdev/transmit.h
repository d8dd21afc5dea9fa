/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sending transport packets. Every call is under RCU and shca_cpu_lock(). */
#ifndef SHCA_TRANSMIT_H
#define SHCA_TRANSMIT_H

#include "netdev/bundle.h"

/* A batch of packets from one port. All zeroes is an empty one. */
struct shca_tx {
	struct shca_bundle bundle;
	u8 *packet; /* the one being written */
	u32 size;
};

struct shca_tx_request {
	const struct shca_path *path;
	u32 src_qpn;
	u32 dest_qpn;
	u32 size;  /* from the BTH up to the ICRC */
	u32 flags; /* SHCA_BUNDLE_PACED, SHCA_BUNDLE_WATCHED */
};

/* What a network could do to a packet. It must have been begun as a watched one. */
enum shca_tx_mark {
	SHCA_TX_CORRUPTED = BIT(0),
	SHCA_TX_CONGESTED = BIT(1),
};

/* Flips a bit of the byte before an ICRC, which is never one that the ICRC masks. */
static inline void shca_tx_corrupt(u8 *icrc)
{
	icrc[-1] ^= 1;
}

/* Room for the packet, or NULL if there is none for now. */
u8 *shca_tx_begin(struct shca_tx *tx, struct shca_netport *port,
		  const struct shca_tx_request *request);
void shca_tx_commit(struct shca_tx *tx, struct shca_netport *port, u32 marks);

/* Whether @path leads to @port itself, with no capture to show its packets to. */
bool shca_tx_stays_unseen(struct shca_netport *port, const struct shca_path *path);
/* Whether, besides, @back is the way back from there. */
bool shca_tx_paths_meet(struct shca_netport *port, const struct shca_path *path,
			const struct shca_path *back);
/* Counts packets that would have gone that way, with @bytes of payload in all. */
void shca_tx_count_skipped(struct shca_netport *port, u32 packets, u32 bytes);

/* Ends the batch. Returns how many of its datagrams went to a netdev. */
static inline u32 shca_tx_flush(struct shca_tx *tx)
{
	u32 transmitted;

	shca_bundle_send(&tx->bundle);
	transmitted = tx->bundle.transmitted;
	tx->bundle.transmitted = 0;
	return transmitted;
}

#endif
