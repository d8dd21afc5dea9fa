/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Writing send requests, for both ibv_post_send() and ibv_wr_*(). They are built in their slots,
 * and only the fields that the device reads for the opcode are written.
 */
#ifndef SHCA_SEND_H
#define SHCA_SEND_H

#include "provider/ah.h"
#include "provider/doorbell.h"
#include "provider/qp.h"

/* The request has no data until one of the two functions below gives it some. */
static inline void shca_write_header(struct rxe_send_wqe *wqe, uint64_t id,
				     enum ibv_wr_opcode opcode, unsigned int flags)
{
	wqe->wr.wr_id = id;
	wqe->wr.opcode = opcode;
	wqe->wr.send_flags = flags & ~IBV_SEND_INLINE;
	wqe->dma.length = 0;
	wqe->dma.num_sge = 0;
}

static inline int shca_write_gather(const struct shca_qp *qp, struct rxe_send_wqe *wqe,
				    const struct ibv_sge *list, size_t count)
{
	if (count > qp->max_send_sge)
		return EINVAL;
	shca_write_sges(&wqe->dma, list, count);
	return 0;
}

static inline int shca_append_inline(const struct shca_qp *qp, struct rxe_send_wqe *wqe,
				     const void *data, size_t size)
{
	uint32_t used = wqe->dma.length;

	/* A FLUSH keeps the length of its range there. */
	if (used > qp->max_inline || size > qp->max_inline - used)
		return EINVAL;
	shca_copy(wqe->dma.inline_data + used, data, size);
	wqe->dma.length = used + size;
	wqe->wr.send_flags |= IBV_SEND_INLINE;
	return 0;
}

static inline void shca_write_remote(struct rxe_send_wqe *wqe, uint32_t rkey, uint64_t address)
{
	wqe->wr.wr.rdma.remote_addr = address;
	wqe->wr.wr.rdma.rkey = rkey;
}

static inline void shca_write_atomic(struct rxe_send_wqe *wqe, uint32_t rkey, uint64_t address,
				     uint64_t compare_add, uint64_t swap)
{
	wqe->wr.wr.atomic.remote_addr = address;
	wqe->wr.wr.atomic.compare_add = compare_add;
	wqe->wr.wr.atomic.swap = swap;
	wqe->wr.wr.atomic.rkey = rkey;
}

static inline int shca_write_destination(struct rxe_send_wqe *wqe, struct ibv_ah *ah, uint32_t qpn,
					 uint32_t qkey)
{
	if (!ah)
		return EINVAL;
	wqe->wr.wr.ud.remote_qpn = qpn;
	wqe->wr.wr.ud.remote_qkey = qkey;
	wqe->wr.wr.ud.ah_num = to_shca_ah(ah)->number;
	return 0;
}

static inline int shca_write_bind(struct rxe_send_wqe *wqe, const struct ibv_mw *mw, uint32_t rkey,
				  const struct ibv_mw_bind_info *info)
{
	if (!mw)
		return EINVAL;
	wqe->wr.wr.mw.addr = info->addr;
	wqe->wr.wr.mw.length = info->length;
	wqe->wr.wr.mw.mr_lkey = info->mr ? info->mr->lkey : 0;
	wqe->wr.wr.mw.mw_rkey = mw->rkey;
	wqe->wr.wr.mw.rkey = rkey;
	wqe->wr.wr.mw.access = info->mw_access_flags;
	return 0;
}

/*
 * Hands the device what has been written, and unlocks the send ring. If that fails, none of it
 * will run. The lock goes first because the device transmits inside the system call.
 */
static inline int shca_send_submit(struct shca_qp *qp)
{
	struct rxe_queue_buf *buf = qp->sq.buf;
	const uint32_t *watched = (const void *)((const uint8_t *)buf + SHCA_RING_WATCHED_OFFSET);
	uint32_t producer = qp->sq.index & qp->sq.mask;

	/* Both are sequentially consistent, which makes the full barrier that abi.h asks for. */
	__atomic_store_n(&buf->producer_index, producer, __ATOMIC_SEQ_CST);
	shca_unlock(&qp->sq.lock);
	/* Before RTS only the device knows whether to refuse or, having failed the QP, to flush. */
	if (__atomic_load_n(watched, __ATOMIC_SEQ_CST) && qp->vqp.qp.state >= IBV_QPS_RTS)
		return 0;
	return shca_doorbell_ring(&qp->vqp.qp);
}

#endif
