// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Taking, filling and completing receive requests. The QP works on one at a time. */
#include "hca/transport/transport.h"

/* A request that an unfinished message left behind serves the next one. */
enum shca_counter shca_recv_claim(struct shca_qp *qp)
{
	if (!qp->resp.has_wqe)
		qp->resp.has_wqe = shca_host_recv_take(qp, qp->resp.wqe);
	return qp->resp.has_wqe ? qp->resp.wqe->fault : SHCA_NO_RECEIVE;
}

enum shca_counter shca_recv_place(struct shca_qp *qp, u32 offset, const u8 *bytes,
				  const struct shca_span *span, u32 length)
{
	const struct shca_recv_wqe *wqe = qp->resp.wqe;
	const struct shca_span buffer = {
		qp, { wqe->pd, wqe->sge, wqe->num_sge }, offset, SHCA_ACCESS_LOCAL_WRITE
	};

	if ((u64)offset + length > min_t(u64, wqe->length, SHCA_MAX_MESSAGE_BYTES))
		return SHCA_RECEIVE_TOO_SMALL;
	return span ? shca_memory_move(buffer, *span, length) :
		      shca_memory_scatter(qp, &buffer.list, offset, bytes, length);
}

static void finish(struct shca_qp *qp, struct shca_completion *wc)
{
	wc->id = qp->resp.wqe->id;
	wc->receive = true;
	qp->resp.has_wqe = false;
	shca_host_complete(qp, wc);
}

/* Adds to @wc what @pkt, the last of its message, says. */
void shca_recv_complete(struct shca_qp *qp, const struct shca_packet *pkt,
			struct shca_completion *wc)
{
	if (pkt->traits & SHCA_IS_WRITE)
		wc->opcode = SHCA_WR_WRITE_IMM;
	else if (pkt->traits & SHCA_HAS_IMM)
		wc->opcode = SHCA_WR_SEND_IMM;
	else
		wc->opcode = pkt->traits & SHCA_HAS_IETH ? SHCA_WR_SEND_INV : SHCA_WR_SEND;
	wc->immediate = pkt->immediate;
	wc->solicited = pkt->solicited;
	finish(qp, wc);
}

void shca_recv_fail(struct shca_qp *qp, enum shca_counter cause)
{
	struct shca_completion wc = {
		.status = shca_cause_status(cause),
		.cause = cause,
		.opcode = SHCA_WR_SEND,
	};

	finish(qp, &wc);
}

void shca_recv_abandon(struct shca_qp *qp)
{
	shca_blame_qp(qp, SHCA_QP_ABANDONED, SHCA_FLUSHED);
	shca_recv_fail(qp, SHCA_FLUSHED);
}

/* An SRQ's requests stay where they are, for its other QPs. */
void shca_recv_flush(struct shca_qp *qp)
{
	while (!qp->has_srq && qp->budget > 0 && shca_recv_claim(qp) != SHCA_NO_RECEIVE) {
		shca_recv_abandon(qp);
		qp->budget--;
	}
}
