/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which CPU should serve a QP. Every call needs bottom halves off. */
#ifndef SHCA_BALANCE_H
#define SHCA_BALANCE_H

#include <linux/types.h>

struct shca_kqp;

/* The owner has had a turn, with so many packets to and from a netdev. */
void shca_balance_note_turn(struct shca_kqp *qp, u32 packets);
/* A process has rung this QP's doorbell, perhaps @hastily after its last one. */
void shca_balance_note_doorbell(const struct shca_kqp *qp, bool hastily);
/* For the new owner of @qp, for which so many packets have just come from a netdev. */
int shca_balance_choose(const struct shca_kqp *qp, u32 packets);

#endif
