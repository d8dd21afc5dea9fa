// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting. Kernel consumers' requests go through the same rings as a process's. */
#include "kmod/ah.h"
#include "kmod/mr.h"
#include "kmod/qp.h"

static int write_inline(const struct shca_kqp *qp, const struct ib_send_wr *wr,
			struct rxe_dma_info *dma)
{
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->cap.max_inline_data - dma->length)
			return -EINVAL;
		memcpy(dma->inline_data + dma->length, (void *)(uintptr_t)sge->addr, sge->length);
		dma->length += sge->length;
	}
	return 0;
}

static int write_data(const struct shca_kqp *qp, const struct ib_send_wr *wr,
		      struct rxe_dma_info *dma)
{
	if ((u32)wr->num_sge > qp->cap.max_send_sge)
		return -EINVAL;
	if (wr->send_flags & IB_SEND_INLINE)
		return write_inline(qp, wr, dma);
	dma->num_sge = wr->num_sge;
	memcpy(dma->sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	return 0;
}

static int write_address(const struct ib_ud_wr *wr, struct rxe_send_wr *out)
{
	if (!wr->ah)
		return -EINVAL;
	out->wr.ud.ah_num = shca_ah_number(wr->ah);
	out->wr.ud.remote_qpn = wr->remote_qpn;
	out->wr.ud.remote_qkey = wr->remote_qkey;
	out->wr.ud.pkey_index = wr->pkey_index;
	return 0;
}

static int write_request(const struct shca_kqp *qp, const struct ib_send_wr *wr,
			 struct rxe_send_wqe *slot)
{
	struct rxe_send_wr *out = &slot->wr;

	out->wr_id = wr->wr_id;
	out->opcode = wr->opcode;
	out->send_flags = wr->send_flags;
	out->ex.invalidate_rkey = wr->ex.invalidate_rkey;
	slot->dma.num_sge = 0;
	slot->dma.length = 0;

	switch ((u32)wr->opcode) {
	case SHCA_WR_SEND:
	case SHCA_WR_SEND_IMM:
		if (qp->hca.service == SHCA_UD && write_address(ud_wr(wr), out))
			return -EINVAL;
		break;
	case SHCA_WR_SEND_INV:
		break;
	case SHCA_WR_WRITE:
	case SHCA_WR_WRITE_IMM:
	case SHCA_WR_READ:
	case SHCA_WR_READ_INV:
	case SHCA_WR_ATOMIC_WRITE:
		out->wr.rdma.remote_addr = rdma_wr(wr)->remote_addr;
		out->wr.rdma.rkey = rdma_wr(wr)->rkey;
		break;
	case SHCA_WR_COMPARE_SWAP:
	case SHCA_WR_FETCH_ADD:
		out->wr.atomic.remote_addr = atomic_wr(wr)->remote_addr;
		out->wr.atomic.compare_add = atomic_wr(wr)->compare_add;
		out->wr.atomic.swap = atomic_wr(wr)->swap;
		out->wr.atomic.rkey = atomic_wr(wr)->rkey;
		break;
	case SHCA_WR_LOCAL_INV:
		return 0;
	case SHCA_WR_FAST_REG:
		out->wr.reg.key = reg_wr(wr)->key;
		out->wr.reg.access = reg_wr(wr)->access;
		return reg_wr(wr)->mr ? shca_mr_prepare(reg_wr(wr)->mr) : -EINVAL;
	default:
		return -EINVAL;
	}
	return write_data(qp, wr, &slot->dma);
}

/*
 * Clients that were loaded after us hear of a removal before we do. What they then ask of the SA
 * gets no answer in time, if at all, and the core would wait out each of its retries. Only the
 * core's lock shows that a removal has begun.
 */
static bool is_mad_of_leaving_port(const struct shca_kqp *qp)
{
	struct ib_device *ibdev = qp->ibqp->device;

	return qp->ibqp->qp_type == IB_QPT_GSI && rdma_cap_ib_sa(ibdev, 1) &&
	       mutex_is_locked(&ibdev->unregistration_lock);
}

static int post_one(struct shca_kqp *qp, const struct ib_send_wr *wr)
{
	struct rxe_send_wqe *slot;
	int err;

	/* An XRC receiver belongs to processes, although it has no ring of theirs. */
	if (qp->sq->context || qp->hca.xrc || READ_ONCE(qp->hca.state) < SHCA_QPS_RTS)
		return -EINVAL;
	if (is_mad_of_leaving_port(qp))
		return -ENODEV;
	slot = shca_ring_vacancy(qp->sq);
	if (!slot)
		return -ENOMEM;
	err = write_request(qp, wr, slot);
	if (!err)
		shca_ring_post(qp->sq);
	return err;
}

/*
 * With bottom halves off the consumer may be inside a transmit of its own, as IPoIB is. With
 * interrupts off it may hold a lock that its handler takes. Under PREEMPT_RT such a lock leaves
 * interrupts on, and the end of a turn would run the handler in this very task.
 */
static void kick_for_kernel(struct shca_kqp *qp)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || irqs_disabled() || in_interrupt())
		shca_qp_kick_later(qp, SHCA_QP_WORK);
	else
		shca_qp_kick(qp, SHCA_QP_WORK);
}

static int shca_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	struct shca_kqp *qp = to_shca_kqp(ibqp);
	unsigned long flags;
	int err = 0;

	if (!wr && qp->sq->context)
		return shca_doorbell_ring(qp);

	spin_lock_irqsave(&qp->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&qp->post_lock, flags);
	kick_for_kernel(qp);
	return err;
}

static int shca_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	struct shca_kqp *qp = to_shca_kqp(ibqp);
	int err;

	if (!qp->rq.ring || READ_ONCE(qp->hca.state) == SHCA_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}
	err = shca_rq_post(&qp->rq, wr, bad_wr);
	if (READ_ONCE(qp->hca.state) == SHCA_QPS_ERROR)
		kick_for_kernel(qp);
	return err;
}

const struct ib_device_ops shca_post_ops = {
	.post_send = shca_post_send,
	.post_recv = shca_post_recv,
};
