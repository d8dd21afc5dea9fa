/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHCA_PROVIDER_QP_H
#define SHCA_PROVIDER_QP_H

#include "provider/rq.h"

struct shca_qp {
	struct verbs_qp vqp;
	struct shca_ring sq;
	uint32_t opcodes; /* that ibv_post_send() accepts, a bit each */
	uint32_t max_send_sge;
	uint32_t max_inline;

	/* From ibv_wr_start() on, under the send ring's lock */
	struct rxe_send_wqe *building;
	int batch_error;

	struct shca_rq rq; /* not mapped if the QP has an SRQ */
};

static inline struct shca_qp *to_shca_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct shca_qp, vqp.qp);
}

/* Gives @qp the ibv_wr_*() interface. */
void shca_batch_enable(struct shca_qp *qp);

#endif
