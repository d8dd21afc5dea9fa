/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A process's doorbell, and the holding back of a stream of small requests to batch them. */
#ifndef SHCA_DOORBELL_H
#define SHCA_DOORBELL_H

#include <linux/hrtimer.h>

struct shca_kqp;

/* Under the QP's post_lock, but for the two measurements, which may be a little stale. */
struct shca_doorbell {
	struct hrtimer timer;
	u32 served; /* when the last doorbell that was served at once returned, in ns */
	u32 cost;   /* of such a doorbell, on average */
	u32 hold_ns;
	u32 first;    /* the producer index when the hold began */
	u16 hasty;    /* doorbells in a row */
	u16 patience; /* how many of those start a hold */
	bool holding;
	bool streaming; /* the last hold was worth it */
};

void shca_doorbell_setup(struct shca_kqp *qp);
int shca_doorbell_ring(struct shca_kqp *qp);
/* Ends a hold now. Sleeps. */
void shca_doorbell_flush(struct shca_kqp *qp);

#endif
