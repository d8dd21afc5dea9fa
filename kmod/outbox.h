/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The packets that the engine sends on this CPU in one turn. Needs RCU and shca_cpu_lock(). */
#ifndef SHCA_OUTBOX_H
#define SHCA_OUTBOX_H

#include "netdev/transmit.h"

struct shca_tx *shca_outbox_batch(void);
/* Sends all but a lone ACK. Returns how many datagrams went to a netdev. */
u32 shca_outbox_flush(void);
/* Sends that ACK, if there is one. Its QP may be gone by now. */
void shca_outbox_finish(void);

#endif
