// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "provider/pd.h"
#include "provider/rq.h"

DECLARE_DRV_CMD(shca_create_srq, IB_USER_VERBS_CMD_CREATE_XSRQ, empty, rxe_create_srq_resp);
DECLARE_DRV_CMD(shca_modify_srq, IB_USER_VERBS_CMD_MODIFY_SRQ, rxe_modify_srq_cmd, empty);

struct shca_srq {
	struct verbs_srq vsrq;
	struct shca_rq rq;
};

static struct shca_srq *to_shca_srq(struct ibv_srq *ibsrq)
{
	return container_of(ibsrq, struct shca_srq, vsrq.srq);
}

static struct ibv_srq *shca_create_srq_ex(struct ibv_context *context,
					  struct ibv_srq_init_attr_ex *init)
{
	struct shca_srq *srq = calloc(1, sizeof(*srq));
	struct shca_create_srq_resp answer = {};
	struct shca_create_srq command = {};
	int err;

	if (!srq)
		return NULL;
	err = ibv_cmd_create_srq_ex(context, &srq->vsrq, init, &command.ibv_cmd, sizeof(command),
				    &answer.ibv_resp, sizeof(answer));
	if (err)
		return shca_fail(srq, err);
	err = shca_ring_map(&srq->rq.ring, context, &answer.mi);
	if (err) {
		ibv_cmd_destroy_srq(&srq->vsrq.srq);
		return shca_fail(srq, err);
	}
	srq->rq.max_sge = init->attr.max_sge;
	srq->rq.ring.lock.one_thread = shca_pd_has_one_thread(init->pd);
	return &srq->vsrq.srq;
}

static struct ibv_srq *shca_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	struct ibv_srq_init_attr_ex extended = {
		.srq_context = init->srq_context,
		.attr = init->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq = shca_create_srq_ex(pd->context, &extended);

	if (srq)
		init->attr = extended.attr;
	return srq;
}

static int shca_get_srq_num(struct ibv_srq *ibsrq, uint32_t *number)
{
	const struct verbs_srq *vsrq = &to_shca_srq(ibsrq)->vsrq;

	if (vsrq->srq_type != IBV_SRQT_XRC)
		return EOPNOTSUPP;
	*number = vsrq->srq_num;
	return 0;
}

/* To resize, the device moves the receives to a new ring. */
static int shca_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct shca_ring *ring = &to_shca_srq(ibsrq)->rq.ring;
	struct shca_modify_srq command = {};
	struct mminfo place = {};
	int err;

	command.mmap_info_addr = (uintptr_t)&place;
	shca_lock(&ring->lock);
	err = ibv_cmd_modify_srq(ibsrq, attr, mask, &command.ibv_cmd, sizeof(command));
	if (!err && (mask & IBV_SRQ_MAX_WR)) {
		err = shca_ring_map(ring, ibsrq->context, &place);
		shca_ring_rewind(ring);
		if (!err)
			attr->max_wr = ring->mask;
	}
	shca_unlock(&ring->lock);
	return err;
}

static int shca_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq command;

	return ibv_cmd_query_srq(ibsrq, attr, &command, sizeof(command));
}

static int shca_destroy_srq(struct ibv_srq *ibsrq)
{
	struct shca_srq *srq = to_shca_srq(ibsrq);
	int err = ibv_cmd_destroy_srq(ibsrq);

	if (!err)
		shca_ring_unmap(&srq->rq.ring);
	return shca_free_unless(err, srq);
}

static int shca_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			      struct ibv_recv_wr **bad_wr)
{
	return shca_rq_post(&to_shca_srq(ibsrq)->rq, wr, bad_wr);
}

const struct verbs_context_ops shca_srq_ops = {
	.create_srq = shca_create_srq,
	.create_srq_ex = shca_create_srq_ex,
	.get_srq_num = shca_get_srq_num,
	.modify_srq = shca_modify_srq,
	.query_srq = shca_query_srq,
	.destroy_srq = shca_destroy_srq,
	.post_srq_recv = shca_post_srq_recv,
};
