/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A receive queue: a QP's own, or the body of an SRQ. */
#ifndef SHCA_RQ_H
#define SHCA_RQ_H

#include "hca/transport/work.h"
#include "kmod/ring.h"

struct shca_rq {
	struct shca_ring *ring;
	spinlock_t lock; /* among kernel posters, and in an SRQ among its QPs as well */
	const struct ib_pd *pd;
	u32 max_sge;
};

struct shca_ring *shca_rq_create_ring(struct ib_udata *udata, u32 max_wr, u32 max_sge);
int shca_rq_init(struct shca_rq *rq, const struct ib_pd *pd, struct ib_udata *udata, u32 max_wr,
		 u32 max_sge);
int shca_rq_post(struct shca_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);
/* One caller at a time. */
bool shca_rq_take(struct shca_rq *rq, struct shca_recv_wqe *wqe);

/* Copies entries out of a ring and returns the sum of their lengths. */
u64 shca_sge_copy(struct shca_sge *to, const struct rxe_sge *from, u32 count);

/* srq.c */
u32 shca_srq_max_sge(struct ib_srq *ibsrq);
bool shca_srq_take(struct ib_srq *ibsrq, struct shca_recv_wqe *wqe);
/* Keeps the SRQ with that number in @xrcd alive, for a short while. Needs bottom halves off. */
struct ib_srq *shca_srq_get(struct ib_xrcd *xrcd, u32 srqn);
void shca_srq_put(struct ib_srq *ibsrq);

#endif
