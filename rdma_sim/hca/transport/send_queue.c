// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reading, checking and completing send requests. */
#include "hca/transport/transport.h"

#define RC	  SHCA_REQ_RC
#define CONNECTED (SHCA_REQ_UC | RC)
#define ANY	  (SHCA_REQ_UD | CONNECTED)
#define DATA	  SHCA_REQ_DATA
#define ANSWERED  (RC | SHCA_REQ_ANSWERED)

static const struct shca_request_kind kinds[SHCA_WR_OPCODES + 1] = {
	[SHCA_WR_SEND] = { ANY | DATA, SHCA_OP_SEND_ONLY, SHCA_OP_SEND_FIRST, SHCA_OP_SEND_MIDDLE,
			   SHCA_OP_SEND_LAST },
	[SHCA_WR_SEND_IMM] = { ANY | DATA, SHCA_OP_SEND_ONLY_IMM, SHCA_OP_SEND_FIRST,
			       SHCA_OP_SEND_MIDDLE, SHCA_OP_SEND_LAST_IMM },
	[SHCA_WR_SEND_INV] = { RC | DATA, SHCA_OP_SEND_ONLY_INV, SHCA_OP_SEND_FIRST,
			       SHCA_OP_SEND_MIDDLE, SHCA_OP_SEND_LAST_INV },
	[SHCA_WR_WRITE] = { CONNECTED | DATA, SHCA_OP_WRITE_ONLY, SHCA_OP_WRITE_FIRST,
			    SHCA_OP_WRITE_MIDDLE, SHCA_OP_WRITE_LAST },
	[SHCA_WR_WRITE_IMM] = { CONNECTED | DATA, SHCA_OP_WRITE_ONLY_IMM, SHCA_OP_WRITE_FIRST,
				SHCA_OP_WRITE_MIDDLE, SHCA_OP_WRITE_LAST_IMM },
	[SHCA_WR_READ] = { ANSWERED | SHCA_REQ_READ, SHCA_OP_READ },
	[SHCA_WR_READ_INV] = { ANSWERED | SHCA_REQ_READ, SHCA_OP_READ },
	[SHCA_WR_COMPARE_SWAP] = { ANSWERED | SHCA_REQ_ATOMIC, SHCA_OP_COMPARE_SWAP },
	[SHCA_WR_FETCH_ADD] = { ANSWERED | SHCA_REQ_ATOMIC, SHCA_OP_FETCH_ADD },
	[SHCA_WR_FLUSH] = { ANSWERED, SHCA_OP_FLUSH },
	[SHCA_WR_ATOMIC_WRITE] = { ANSWERED | DATA, SHCA_OP_ATOMIC_WRITE },
	[SHCA_WR_LOCAL_INV] = { CONNECTED | SHCA_REQ_LOCAL },
	[SHCA_WR_BIND] = { CONNECTED | SHCA_REQ_LOCAL },
	[SHCA_WR_FAST_REG] = { CONNECTED | SHCA_REQ_LOCAL },
};

const struct shca_request_kind *shca_request_kind(const struct shca_send_wqe *wqe)
{
	return &kinds[min_t(u32, wqe->opcode, SHCA_WR_OPCODES)];
}

static enum shca_counter check(const struct shca_qp *qp, const struct shca_send_wqe *wqe)
{
	u8 service = qp->service == SHCA_RC ? SHCA_REQ_RC :
		     qp->service == SHCA_UC ? SHCA_REQ_UC :
					      SHCA_REQ_UD;
	u32 longest = qp->service == SHCA_UD ? READ_ONCE(qp->port->mtu) : SHCA_MAX_MESSAGE_BYTES;
	u8 traits = shca_request_kind(wqe)->traits;

	if (!(traits & service))
		return SHCA_WQE_BAD_OPCODE;
	if (wqe->length > longest || ((traits & SHCA_REQ_ATOMIC) && wqe->length < sizeof(u64)) ||
	    (wqe->opcode == SHCA_WR_ATOMIC_WRITE && wqe->length != sizeof(u64)))
		return SHCA_WQE_BAD_LENGTH;
	if ((traits & (SHCA_REQ_READ | SHCA_REQ_ATOMIC)) && (wqe->flags & SHCA_SEND_INLINE))
		return SHCA_WQE_MALFORMED;
	if (wqe->opcode == SHCA_WR_READ_INV && !wqe->num_sge)
		return SHCA_WQE_MALFORMED;
	if ((traits & SHCA_REQ_ANSWERED) && !qp->attr.max_rd_atomic)
		return SHCA_WQE_NO_READ_DEPTH;
	return SHCA_OK;
}

bool shca_cursor_load(struct shca_qp *qp, struct shca_cursor *cursor)
{
	struct shca_send_wqe *wqe = cursor->wqe;
	u8 traits;

	if (cursor->loaded)
		return true;
	if (!shca_host_send_read(qp, cursor->index, wqe))
		return false;

	cursor->loaded = true;
	if (!wqe->fault)
		wqe->fault = check(qp, wqe);
	traits = shca_request_kind(wqe)->traits;
	if (traits & SHCA_REQ_ATOMIC)
		wqe->length = sizeof(u64);

	if (wqe->fault || (traits & SHCA_REQ_LOCAL))
		cursor->packets = 0;
	else if (qp->service != SHCA_UD && (traits & (SHCA_REQ_DATA | SHCA_REQ_READ)))
		cursor->packets = shca_packet_count(qp, wqe->length);
	else
		cursor->packets = 1;
	return true;
}

void shca_cursor_advance(struct shca_cursor *cursor)
{
	cursor->index++;
	cursor->psn += cursor->packets;
	cursor->packets = 0;
	cursor->loaded = false;
}

void shca_send_complete(struct shca_qp *qp, const struct shca_send_wqe *wqe,
			enum shca_counter cause)
{
	/* The slot is free before its completion shows, so the poller can post at once. */
	shca_host_send_retire(qp);
	if (cause || qp->signal_all || (wqe->flags & SHCA_SEND_SIGNALED)) {
		const struct shca_completion wc = {
			.id = wqe->id,
			.status = shca_cause_status(cause),
			.cause = cause,
			.opcode = wqe->opcode,
			.length = wqe->length,
		};

		shca_host_complete(qp, &wc);
	}
	shca_cursor_advance(&qp->req.oldest);
}

/* Completes the oldest request in error, if there is one. It need not have been started. */
static bool abandon_oldest(struct shca_qp *qp, enum shca_counter cause)
{
	struct shca_requester *req = &qp->req;

	if (!req->oldest.loaded && !shca_host_send_read(qp, req->oldest.index, req->oldest.wqe))
		return false;
	/* A local fault was reported when it was found. */
	if (cause != req->fault)
		shca_blame_request(qp, req->oldest.wqe, cause);
	shca_send_complete(qp, req->oldest.wqe, cause);

	/* From SQE the QP can go on, with the next request and the next PSN. */
	req->fault = SHCA_OK;
	req->unstarted = req->oldest.index;
	req->oldest.psn = req->unsent_psn;
	req->unacked_psn = req->unsent_psn;
	shca_recovery_rewind(qp);
	return true;
}

void shca_send_fail(struct shca_qp *qp, enum shca_counter cause)
{
	/* Whoever polls the completion finds the QP in its new state. */
	WRITE_ONCE(qp->state, SHCA_QPS_SQE);
	abandon_oldest(qp, cause);
	if (qp->service == SHCA_RC)
		shca_qp_set_state(qp, SHCA_QPS_ERROR);
}

/* Completes, in order, every request that has run its course. */
void shca_send_retire(struct shca_qp *qp)
{
	struct shca_requester *req = &qp->req;
	struct shca_cursor *oldest = &req->oldest;
	enum shca_counter cause;

	for (;;) {
		if (req->fault && req->fault_index == oldest->index) {
			cause = req->fault;
			break;
		}
		if (oldest->index == req->unstarted)
			return;
		cause = shca_cursor_load(qp, oldest) ? oldest->wqe->fault : SHCA_WQE_MALFORMED;
		if (cause)
			break;
		if (req->unacked_psn - oldest->psn < oldest->packets)
			return;
		if (oldest->wqe->opcode == SHCA_WR_READ_INV) {
			cause = shca_key_invalidate(qp, oldest->wqe->sge[0].lkey, false);
			if (cause)
				break;
		}
		shca_send_complete(qp, oldest->wqe, SHCA_OK);
		/* The slot is no longer ours to read. */
		if (shca_before(req->sending.index, oldest->index))
			shca_recovery_rewind(qp);
	}
	shca_send_fail(qp, cause);
}

void shca_send_flush(struct shca_qp *qp)
{
	while (qp->budget > 0 && abandon_oldest(qp, SHCA_FLUSHED))
		qp->budget--;
}
