/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RoCEv2 link layer: a transport packet and its ICRC in a UDP datagram. */
#ifndef SHCA_ROCE_H
#define SHCA_ROCE_H

#include "netdev/receive.h"
#include "netdev/transmit.h"

u8 *shca_roce_begin(struct shca_tx *tx, struct shca_netport *port,
		    const struct shca_tx_request *request);
void shca_roce_commit(struct shca_tx *tx, u32 marks);
bool shca_roce_stays_unseen(struct shca_netport *port, const struct shca_path *path);
/* False if the datagram at @at names no QP, and has been counted. */
bool shca_roce_target(struct shca_netport *port, const struct sk_buff *skb,
		      const struct shca_rx_cb *at, struct shca_rx_target *target);
/* @packet has the bytes of the datagram that @skb's control block points at. */
enum shca_counter shca_roce_unwrap(struct sk_buff *skb, struct shca_rx_packet *packet);

#endif
