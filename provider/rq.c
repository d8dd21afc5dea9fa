// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "provider/rq.h"

static int write_receive(struct shca_rq *rq, const struct ibv_recv_wr *wr)
{
	struct rxe_recv_wqe *wqe = shca_ring_slot(&rq->ring);

	if ((uint32_t)wr->num_sge > rq->max_sge)
		return EINVAL;
	if (!shca_ring_has_room(&rq->ring))
		return ENOMEM;
	wqe->wr_id = wr->wr_id;
	shca_write_sges(&wqe->dma, wr->sg_list, wr->num_sge);
	shca_ring_advance(&rq->ring);
	return 0;
}

int shca_rq_post(struct shca_rq *rq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	int err = 0;

	shca_lock(&rq->ring.lock);
	for (; wr; wr = wr->next) {
		err = write_receive(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	shca_ring_publish(&rq->ring);
	shca_unlock(&rq->ring.lock);
	return err;
}
