/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A queue of receives, in a QP or shared. */
#ifndef SHCA_PROVIDER_RQ_H
#define SHCA_PROVIDER_RQ_H

#include "provider/ring.h"

struct shca_rq {
	struct shca_ring ring;
	uint32_t max_sge;
};

int shca_rq_post(struct shca_rq *rq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

#endif
