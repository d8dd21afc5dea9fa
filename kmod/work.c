// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The engine's view of a QP's queues: requests out of the rings, and completions into CQs. */
#include "kmod/abi.h"
#include "kmod/ah.h"
#include "kmod/cq.h"
#include "kmod/qp.h"

#define SAME(ours, theirs) static_assert((int)(ours) == (int)(theirs))

SAME(SHCA_WR_SEND_INV, IB_WR_SEND_WITH_INV);
SAME(SHCA_WR_FAST_REG, IB_WR_REG_MR);
SAME(SHCA_SEND_INLINE, IB_SEND_INLINE);
SAME(SHCA_WC_RNR_RETRY_EXCEEDED, IB_WC_RNR_RETRY_EXC_ERR);
SAME(SHCA_EVENT_SQ_DRAINED, IB_EVENT_SQ_DRAINED);
SAME(SHCA_EVENT_LAST_WQE, IB_EVENT_QP_LAST_WQE_REACHED);
SAME(SHCA_QPS_ERROR, IB_QPS_ERR);

void shca_host_event(struct shca_qp *hca, enum shca_event event)
{
	shca_events_raise(&shca_hca_kqp(hca)->events, (enum ib_event_type)event);
}

static enum shca_counter read_data(const struct shca_kqp *qp, const struct rxe_dma_info *dma,
				   struct shca_send_wqe *wqe)
{
	u32 num_sge = READ_ONCE(dma->num_sge);
	u32 length = READ_ONCE(dma->length);

	/* Stock librxe leaves the flag out in ibv_wr_set_inline_data(), and for ATOMIC WRITE. */
	if (!num_sge && length)
		wqe->flags |= SHCA_SEND_INLINE;

	/* The flag means nothing on a request that brings data back. */
	if (num_sge && wqe->opcode >= SHCA_WR_READ && wqe->opcode != SHCA_WR_SEND_INV)
		wqe->flags &= ~SHCA_SEND_INLINE;

	if (wqe->flags & SHCA_SEND_INLINE) {
		if (length > qp->cap.max_inline_data)
			return SHCA_WQE_BAD_LENGTH;
		shca_host_copy(wqe->data, dma->inline_data, length);
		wqe->length = length;
		return SHCA_OK;
	}
	if (num_sge > qp->cap.max_send_sge)
		return SHCA_WQE_MALFORMED;
	wqe->num_sge = num_sge;
	/* Its ibv_wr_set_sge_list() adds up the length wrongly. */
	wqe->length = shca_sge_copy(wqe->sge, dma->sge, num_sge);
	return SHCA_OK;
}

static enum shca_counter read_address(const struct shca_kqp *qp, const struct rxe_send_wr *wr,
				      struct shca_send_wqe *wqe)
{
	if (wqe->opcode != SHCA_WR_SEND && wqe->opcode != SHCA_WR_SEND_IMM)
		return SHCA_WQE_BAD_OPCODE;
	wqe->ud.qpn = READ_ONCE(wr->wr.ud.remote_qpn);
	wqe->ud.qkey = READ_ONCE(wr->wr.ud.remote_qkey);
	wqe->ud.pkey_index = READ_ONCE(wr->wr.ud.pkey_index);
	return shca_ah_resolve(qp->dev, qp->hca.pd, READ_ONCE(wr->wr.ud.ah_num), &wqe->ud.path) ?
		       SHCA_OK :
		       SHCA_WQE_BAD_AH;
}

static enum shca_counter read_operands(const struct shca_kqp *qp, const struct rxe_send_wqe *slot,
				       struct shca_send_wqe *wqe)
{
	const struct rxe_send_wr *wr = &slot->wr;

	if (qp->hca.service == SHCA_UD)
		return read_address(qp, wr, wqe) ?: read_data(qp, &slot->dma, wqe);

	wqe->remote.va = READ_ONCE(wr->wr.rdma.remote_addr);
	wqe->remote.rkey = READ_ONCE(wr->wr.rdma.rkey);
	wqe->remote.srqn = READ_ONCE(shca_wqe_srqn(slot));
	switch (wqe->opcode) {
	case SHCA_WR_COMPARE_SWAP:
		wqe->remote.rkey = READ_ONCE(wr->wr.atomic.rkey);
		wqe->remote.compare = READ_ONCE(wr->wr.atomic.compare_add);
		wqe->remote.swap_add = READ_ONCE(wr->wr.atomic.swap);
		break;
	case SHCA_WR_FETCH_ADD:
		wqe->remote.rkey = READ_ONCE(wr->wr.atomic.rkey);
		wqe->remote.compare = 0;
		wqe->remote.swap_add = READ_ONCE(wr->wr.atomic.compare_add);
		break;
	case SHCA_WR_LOCAL_INV:
		return SHCA_OK;
	case SHCA_WR_BIND:
		wqe->bind = (struct shca_bind){
			.addr = READ_ONCE(wr->wr.mw.addr),
			.length = READ_ONCE(wr->wr.mw.length),
			.region = READ_ONCE(wr->wr.mw.mr_lkey),
			.window = READ_ONCE(wr->wr.mw.mw_rkey),
			.access = READ_ONCE(wr->wr.mw.access),
			.variant = READ_ONCE(wr->wr.mw.rkey),
		};
		return SHCA_OK;
	case SHCA_WR_FAST_REG:
		wqe->reg.key = READ_ONCE(wr->wr.reg.key);
		wqe->reg.access = READ_ONCE(wr->wr.reg.access);
		return qp->sq->context ? SHCA_WQE_BAD_OPCODE : SHCA_OK;
#ifdef SHCA_HAVE_FLUSH_AND_ATOMIC_WRITE
	case SHCA_WR_FLUSH:
		wqe->remote.rkey = READ_ONCE(wr->wr.flush.rkey);
		wqe->remote.feth = (READ_ONCE(wr->wr.flush.type) & SHCA_FLUSH_PLACEMENT) |
				   (READ_ONCE(wr->wr.flush.level) ? SHCA_FLUSH_WHOLE_REGION : 0);
		wqe->length = READ_ONCE(slot->dma.length);
		return SHCA_OK;
#else
	case SHCA_WR_FLUSH:
		return SHCA_WQE_BAD_OPCODE;
#endif
	}
	return read_data(qp, &slot->dma, wqe);
}

bool shca_host_send_read(struct shca_qp *hca, u32 index, struct shca_send_wqe *wqe)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);
	const struct rxe_send_wqe *slot;
	u32 ahead = index - qp->retired;

	if (ahead >= qp->posted)
		return false;

	slot = shca_ring_slot(qp->sq, qp->sq->index + ahead);
	wqe->id = READ_ONCE(slot->wr.wr_id);
	wqe->opcode = READ_ONCE(slot->wr.opcode);
	wqe->flags = READ_ONCE(slot->wr.send_flags);
	if (wqe->opcode == SHCA_WR_SEND_IMM || wqe->opcode == SHCA_WR_WRITE_IMM)
		wqe->immediate = be32_to_cpu(READ_ONCE(slot->wr.ex.imm_data));
	else
		wqe->immediate = READ_ONCE(slot->wr.ex.invalidate_rkey);
	wqe->num_sge = 0;
	wqe->length = 0;
	wqe->fault = read_operands(qp, slot, wqe);
	return true;
}

void shca_host_send_retire(struct shca_qp *hca)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);

	qp->retired++;
	qp->posted--;
	shca_ring_consume(qp->sq, 1);
}

void shca_qp_put_xrc_srq(struct shca_kqp *qp)
{
	if (qp->xrc_srq)
		shca_srq_put(qp->xrc_srq);
	qp->xrc_srq = NULL;
}

static struct ib_srq *xrc_srq(struct shca_kqp *qp, u32 srqn)
{
	if (!qp->xrc_srq || qp->xrc_srq->ext.xrc.srq_num != srqn) {
		shca_qp_put_xrc_srq(qp);
		qp->xrc_srq = shca_srq_get(qp->xrcd, srqn);
	}
	return qp->xrc_srq;
}

const void *shca_host_xrc_pd(struct shca_qp *hca, u32 srqn)
{
	const struct ib_srq *srq = xrc_srq(shca_hca_kqp(hca), srqn);

	return srq ? srq->pd : NULL;
}

static struct ib_srq *receiving_srq(struct shca_kqp *qp)
{
	return qp->xrcd ? xrc_srq(qp, qp->hca.resp.srqn) : qp->ibqp->srq;
}

bool shca_host_recv_take(struct shca_qp *hca, struct shca_recv_wqe *wqe)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);
	struct ib_srq *srq = receiving_srq(qp);

	return srq ? shca_srq_take(srq, wqe) : qp->rq.ring && shca_rq_take(&qp->rq, wqe);
}

/* NULL if the XRC SRQ that the receive came from has gone. */
static struct ib_cq *receiving_cq(struct shca_kqp *qp)
{
	struct ib_srq *srq;

	if (!qp->xrcd)
		return qp->ibqp->recv_cq;
	srq = receiving_srq(qp);
	return srq ? srq->ext.cq : NULL;
}

static enum ib_wc_opcode send_opcode(u32 opcode)
{
	switch (opcode) {
	case SHCA_WR_WRITE:
	case SHCA_WR_WRITE_IMM:
		return IB_WC_RDMA_WRITE;
	case SHCA_WR_READ:
	case SHCA_WR_READ_INV:
		return IB_WC_RDMA_READ;
	case SHCA_WR_COMPARE_SWAP:
		return IB_WC_COMP_SWAP;
	case SHCA_WR_FETCH_ADD:
		return IB_WC_FETCH_ADD;
	case SHCA_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case SHCA_WR_BIND:
		return IB_WC_BIND_MW;
	case SHCA_WR_FAST_REG:
		return IB_WC_REG_MR;
#ifdef SHCA_HAVE_FLUSH_AND_ATOMIC_WRITE
	case SHCA_WR_FLUSH:
		return IB_WC_FLUSH;
#endif
	case SHCA_WR_ATOMIC_WRITE:
		return IB_WC_ATOMIC_WRITE;
	default:
		return IB_WC_SEND;
	}
}

static void describe_origin(struct ib_wc *wc, const struct shca_origin *origin)
{
	wc->slid = origin->slid;
	wc->sl = origin->sl;
	wc->dlid_path_bits = origin->path_bits;
	if (origin->grh)
		wc->wc_flags |= IB_WC_GRH;
	if (origin->slid)
		return;

	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = origin->ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (origin->vlan != SHCA_NO_VLAN) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = origin->vlan;
	}
}

static void describe_receive(struct ib_wc *wc, const struct shca_completion *done)
{
	wc->opcode = done->opcode == SHCA_WR_WRITE_IMM ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV;
	if (done->opcode == SHCA_WR_SEND_INV) {
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = done->immediate;
	} else if (done->opcode != SHCA_WR_SEND) {
		wc->wc_flags = IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(done->immediate);
	}
	wc->src_qp = done->src_qpn;
	wc->pkey_index = done->pkey_index;
	if (done->origin)
		describe_origin(wc, done->origin);
}

void shca_host_complete(struct shca_qp *hca, const struct shca_completion *done)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);
	struct ib_cq *cq = done->receive ? receiving_cq(qp) : qp->ibqp->send_cq;
	struct ib_wc wc = {
		.wr_id = done->id,
		.status = (enum ib_wc_status)done->status,
		.vendor_err = done->cause,
		.byte_len = done->length,
		.qp = qp->ibqp,
		.port_num = 1,
	};

	if (done->receive)
		describe_receive(&wc, done);
	else
		wc.opcode = send_opcode(done->opcode);

	if (cq && !shca_cq_add(cq, &wc, done->solicited))
		atomic_or(SHCA_QP_OVERFLOW, &qp->flags);
}
