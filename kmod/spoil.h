/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What fault rules do to a QP's packets. Every call is its owner's. */
#ifndef SHCA_SPOIL_H
#define SHCA_SPOIL_H

#include "kmod/qp.h"
#include "netdev/receive.h"
#include "netdev/transmit.h"

/* These two take the place of committing the packet, and of giving it to the engine. */
void shca_spoil_commit(struct shca_kqp *qp, struct shca_tx *tx,
		       const struct shca_tx_request *request, const u8 *bytes);
void shca_spoil_receive(struct shca_kqp *qp, struct shca_rx_packet *packet);
/* Lets the packets go on whose delay is over. Not from within the engine. */
void shca_spoil_release(struct shca_kqp *qp, struct shca_tx *tx);
void shca_spoil_forget(struct shca_kqp *qp);

#endif
