// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting lists of work requests to a QP. */
#include "provider/send.h"

static int write_data(const struct shca_qp *qp, struct rxe_send_wqe *wqe,
		      const struct ibv_send_wr *wr)
{
	int err = 0;

	if (!(wr->send_flags & IBV_SEND_INLINE))
		return shca_write_gather(qp, wqe, wr->sg_list, (uint32_t)wr->num_sge);
	if ((uint32_t)wr->num_sge > qp->max_send_sge)
		return EINVAL;
	for (int i = 0; i < wr->num_sge && !err; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		const void *data = (const void *)(uintptr_t)wr->sg_list[i].addr;

		err = shca_append_inline(qp, wqe, data, wr->sg_list[i].length);
	}
	return err;
}

static int write_request(const struct shca_qp *qp, struct rxe_send_wqe *wqe,
			 const struct ibv_send_wr *wr)
{
	bool is_inline = wr->send_flags & IBV_SEND_INLINE;

	if ((uint32_t)wr->opcode > IBV_WR_ATOMIC_WRITE || !(qp->opcodes & (1U << wr->opcode)))
		return EINVAL;
	shca_write_header(wqe, wr->wr_id, wr->opcode, wr->send_flags);
	/* The immediate data has the same place. */
	wqe->wr.ex.invalidate_rkey = wr->invalidate_rkey;
	shca_wqe_srqn(wqe) = wr->qp_type.xrc.remote_srqn;

	switch (wr->opcode) {
	case IBV_WR_LOCAL_INV:
		return 0;
	case IBV_WR_BIND_MW:
		return shca_write_bind(wqe, wr->bind_mw.mw, wr->bind_mw.rkey,
				       &wr->bind_mw.bind_info);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		if (is_inline)
			return EINVAL;
		shca_write_atomic(wqe, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				  wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		break;
	default:
		if (is_inline && wr->opcode == IBV_WR_RDMA_READ)
			return EINVAL;
		if (qp->vqp.qp.qp_type != IBV_QPT_UD)
			shca_write_remote(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		else if (shca_write_destination(wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
						wr->wr.ud.remote_qkey))
			return EINVAL;
	}
	return write_data(qp, wqe, wr);
}

static int shca_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *first,
			  struct ibv_send_wr **bad_wr)
{
	struct shca_qp *qp = to_shca_qp(ibqp);
	struct ibv_send_wr *wr;
	int refusal, err = 0;

	shca_lock(&qp->sq.lock);
	for (wr = first; wr; wr = wr->next) {
		/* An XRC receiver has no ring, and no opcodes. */
		if (shca_ring_has_room(&qp->sq))
			err = write_request(qp, shca_ring_slot(&qp->sq), wr);
		else
			err = qp->opcodes ? ENOMEM : EINVAL;
		if (err) {
			*bad_wr = wr;
			break;
		}
		shca_ring_advance(&qp->sq);
	}
	if (wr == first) {
		shca_unlock(&qp->sq.lock);
		return err;
	}

	refusal = shca_send_submit(qp);
	if (!refusal)
		return err;
	*bad_wr = first;
	return refusal;
}

static int shca_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	int err;

	if (!to_shca_qp(ibqp)->rq.ring.bytes || ibqp->state == IBV_QPS_RESET) {
		*bad_wr = wr;
		return EINVAL;
	}
	err = shca_rq_post(&to_shca_qp(ibqp)->rq, wr, bad_wr);
	/* No packet will make the device look, and it is slow to do so by itself. */
	if (ibqp->state == IBV_QPS_ERR)
		shca_doorbell_ring(ibqp);
	return err;
}

const struct verbs_context_ops shca_post_ops = {
	.post_send = shca_post_send,
	.post_recv = shca_post_recv,
};
