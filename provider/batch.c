// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ibv_wr_*() interface. A batch is posted whole or not at all. */
#include "provider/send.h"

static struct shca_qp *from_extended(struct ibv_qp_ex *extended)
{
	return to_shca_qp(&extended->qp_base);
}

/* ibv_wr_complete() reports the first error. */
static void note(struct shca_qp *qp, int err)
{
	if (err && !qp->batch_error)
		qp->batch_error = err;
}

/* In a full ring the request goes to the slot that stays empty, so setters need no check. */
static inline struct rxe_send_wqe *begin(struct ibv_qp_ex *extended, enum ibv_wr_opcode opcode)
{
	struct shca_qp *qp = from_extended(extended);
	struct rxe_send_wqe *wqe = shca_ring_slot(&qp->sq);

	if (shca_ring_has_room(&qp->sq))
		shca_ring_advance(&qp->sq);
	else
		note(qp, ENOMEM);
	shca_write_header(wqe, extended->wr_id, opcode, extended->wr_flags);
	/* An XRC request that is given no SRQ must not go where the slot's last one went. */
	shca_wqe_srqn(wqe) = 0;
	qp->building = wqe;
	return wqe;
}

static struct rxe_send_wqe *begin_send(struct ibv_qp_ex *extended, enum ibv_wr_opcode opcode)
{
	struct rxe_send_wqe *wqe = begin(extended, opcode);

	/* A datagram that is given no address must not go where the slot's last one went. */
	wqe->wr.wr.ud.ah_num = 0;
	return wqe;
}

static void wr_send(struct ibv_qp_ex *extended)
{
	begin_send(extended, IBV_WR_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *extended, __be32 immediate)
{
	begin_send(extended, IBV_WR_SEND_WITH_IMM)->wr.ex.imm_data = immediate;
}

static void wr_send_inv(struct ibv_qp_ex *extended, uint32_t rkey)
{
	begin(extended, IBV_WR_SEND_WITH_INV)->wr.ex.invalidate_rkey = rkey;
}

static void wr_rdma_write(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address)
{
	shca_write_remote(begin(extended, IBV_WR_RDMA_WRITE), rkey, address);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address,
			      __be32 immediate)
{
	struct rxe_send_wqe *wqe = begin(extended, IBV_WR_RDMA_WRITE_WITH_IMM);

	shca_write_remote(wqe, rkey, address);
	wqe->wr.ex.imm_data = immediate;
}

static void wr_rdma_read(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address)
{
	shca_write_remote(begin(extended, IBV_WR_RDMA_READ), rkey, address);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address,
			      uint64_t compare, uint64_t swap)
{
	shca_write_atomic(begin(extended, IBV_WR_ATOMIC_CMP_AND_SWP), rkey, address, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address,
				uint64_t add)
{
	shca_write_atomic(begin(extended, IBV_WR_ATOMIC_FETCH_AND_ADD), rkey, address, add, 0);
}

static void wr_local_inv(struct ibv_qp_ex *extended, uint32_t rkey)
{
	begin(extended, IBV_WR_LOCAL_INV)->wr.ex.invalidate_rkey = rkey;
}

static void wr_bind_mw(struct ibv_qp_ex *extended, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	note(from_extended(extended),
	     shca_write_bind(begin(extended, IBV_WR_BIND_MW), mw, rkey, info));
}

static void wr_set_inline_data(struct ibv_qp_ex *extended, void *data, size_t size)
{
	struct shca_qp *qp = from_extended(extended);

	note(qp, shca_append_inline(qp, qp->building, data, size));
}

static void wr_set_inline_data_list(struct ibv_qp_ex *extended, size_t count,
				    const struct ibv_data_buf *list)
{
	for (size_t i = 0; i < count; i++)
		wr_set_inline_data(extended, list[i].addr, list[i].length);
}

static void wr_atomic_write(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address,
			    const void *value)
{
	shca_write_remote(begin(extended, IBV_WR_ATOMIC_WRITE), rkey, address);
	wr_set_inline_data(extended, (void *)value, sizeof(uint64_t));
}

#ifdef SHCA_HAVE_FLUSH
static void wr_flush(struct ibv_qp_ex *extended, uint32_t rkey, uint64_t address, size_t length,
		     uint8_t type, uint8_t level)
{
	struct rxe_send_wqe *wqe = begin(extended, IBV_WR_FLUSH);

	wqe->wr.wr.flush.remote_addr = address;
	wqe->wr.wr.flush.rkey = rkey;
	wqe->wr.wr.flush.type = type;
	wqe->wr.wr.flush.level = level;
	wqe->dma.length = length;
	if (length > UINT32_MAX)
		note(from_extended(extended), EINVAL);
}
#endif

static void wr_set_sge_list(struct ibv_qp_ex *extended, size_t count, const struct ibv_sge *list)
{
	struct shca_qp *qp = from_extended(extended);

	note(qp, shca_write_gather(qp, qp->building, list, count));
}

/* Every slot has room for one entry. */
static void wr_set_sge(struct ibv_qp_ex *extended, uint32_t lkey, uint64_t address, uint32_t length)
{
	struct rxe_dma_info *dma = &from_extended(extended)->building->dma;

	dma->num_sge = 1;
	dma->sge[0] = (struct rxe_sge){ .addr = address, .length = length, .lkey = lkey };
}

static void wr_set_ud_addr(struct ibv_qp_ex *extended, struct ibv_ah *ah, uint32_t qpn,
			   uint32_t qkey)
{
	struct shca_qp *qp = from_extended(extended);

	note(qp, shca_write_destination(qp->building, ah, qpn, qkey));
}

static void wr_set_xrc_srqn(struct ibv_qp_ex *extended, uint32_t srqn)
{
	shca_wqe_srqn(from_extended(extended)->building) = srqn;
}

static void wr_start(struct ibv_qp_ex *extended)
{
	struct shca_qp *qp = from_extended(extended);

	shca_lock(&qp->sq.lock);
	qp->batch_error = 0;
	/* A setter that comes before any builder must not change a posted request. */
	qp->building = shca_ring_slot(&qp->sq);
}

static void wr_abort(struct ibv_qp_ex *extended)
{
	struct shca_qp *qp = from_extended(extended);

	shca_ring_rewind(&qp->sq);
	shca_unlock(&qp->sq.lock);
}

static int wr_complete(struct ibv_qp_ex *extended)
{
	struct shca_qp *qp = from_extended(extended);
	bool empty = qp->building == shca_ring_slot(&qp->sq);
	int err = qp->batch_error;

	if (!err && !empty)
		return shca_send_submit(qp);
	wr_abort(extended);
	return err;
}

void shca_batch_enable(struct shca_qp *qp)
{
	struct ibv_qp_ex *extended = &qp->vqp.qp_ex;

	qp->vqp.comp_mask |= VERBS_QP_EX;
	extended->wr_start = wr_start;
	extended->wr_complete = wr_complete;
	extended->wr_abort = wr_abort;
	extended->wr_send = wr_send;
	extended->wr_send_imm = wr_send_imm;
	extended->wr_send_inv = wr_send_inv;
	extended->wr_rdma_write = wr_rdma_write;
	extended->wr_rdma_write_imm = wr_rdma_write_imm;
	extended->wr_rdma_read = wr_rdma_read;
	extended->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	extended->wr_atomic_fetch_add = wr_atomic_fetch_add;
	extended->wr_atomic_write = wr_atomic_write;
	extended->wr_local_inv = wr_local_inv;
	extended->wr_bind_mw = wr_bind_mw;
#ifdef SHCA_HAVE_FLUSH
	extended->wr_flush = wr_flush;
#endif
	extended->wr_set_ud_addr = wr_set_ud_addr;
	extended->wr_set_xrc_srqn = wr_set_xrc_srqn;
	extended->wr_set_sge = wr_set_sge;
	extended->wr_set_sge_list = wr_set_sge_list;
	extended->wr_set_inline_data = wr_set_inline_data;
	extended->wr_set_inline_data_list = wr_set_inline_data_list;
}
