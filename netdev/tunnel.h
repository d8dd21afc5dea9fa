/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The InfiniBand link layer: whole packets, LRH to ICRC, in UDP. Under RCU and shca_cpu_lock(). */
#ifndef SHCA_TUNNEL_H
#define SHCA_TUNNEL_H

#include "netdev/fabric.h"
#include "netdev/receive.h"
#include "netdev/transmit.h"

/* tunnel_tx.c */
struct shca_frame {
	struct shca_tunnel_header header; /* but for its id and pieces */
	const u8 *bytes;
	u16 sport; /* zero for the tunnel's own port number */
	u32 flags; /* for its bundle */
};

/* Copies @frame into the batch. A @to of NULL is this port itself. */
void shca_tunnel_send(struct shca_tx *tx, struct shca_fabric *fabric,
		      const struct shca_frame *frame, const struct shca_endpoint *own,
		      const struct shca_endpoint *to);
/* The same, to an IP address. Nothing is sent if @own has none of that family. */
void shca_tunnel_send_to(struct shca_tx *tx, struct shca_fabric *fabric,
			 const struct shca_frame *frame, const struct shca_endpoint *own,
			 const struct in6_addr *to);
u8 *shca_tunnel_begin(struct shca_tx *tx, struct shca_netport *port,
		      const struct shca_tx_request *request);
void shca_tunnel_commit(struct shca_tx *tx, struct shca_netport *port, u32 marks);
/* See shca_node_loop_lid(). */
u16 shca_tunnel_loop_lid(struct shca_netport *port, const struct shca_path *path);
int shca_tunnel_init(void);
void shca_tunnel_exit(void);

/* tunnel_rx.c */
/* False if the datagram at @at is for no QP as it stands, and has been dealt with. */
bool shca_tunnel_target(struct shca_netport *port, const struct sk_buff *skb,
			const struct shca_rx_cb *at, struct shca_rx_target *target);
enum shca_counter shca_tunnel_unwrap(struct shca_netport *port, struct sk_buff *skb,
				     struct shca_rx_packet *packet);

#endif
