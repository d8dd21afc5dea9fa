// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RC requester's handling of ACKs, NAKs and responses. */
#include "hca/transport/transport.h"

/* An RNR timer value of 0.96 ms, for the pages of a READ's buffer to arrive. */
#define ABSENT_PAUSE 13

static bool sending(const struct shca_qp *qp)
{
	return qp->state == SHCA_QPS_RTS || qp->state == SHCA_QPS_SQD;
}

static void advance(struct shca_qp *qp, u32 psn)
{
	struct shca_requester *req = &qp->req;

	shca_recovery_progress(qp, psn);
	shca_send_retire(qp);
	/* Answers to packets from before a rewind can overtake their retransmission. */
	if (shca_before(req->next_psn, psn))
		shca_recovery_rewind(qp);
}

/* The request that unacked_psn belongs to. NULL only if the QP failed or its ring is corrupt. */
static struct shca_cursor *outstanding(struct shca_qp *qp)
{
	shca_send_retire(qp);
	return sending(qp) && qp->req.oldest.index != qp->req.unstarted ? &qp->req.oldest : NULL;
}

/*
 * Any response acknowledges all the packets before @psn, but it cannot stand in for another
 * response. If one is missing the result is false, and if that @shows_loss the requester goes back.
 */
static bool acknowledge(struct shca_qp *qp, u32 psn, bool shows_loss)
{
	while (shca_before(qp->req.unacked_psn, psn)) {
		const struct shca_cursor *oldest = outstanding(qp);
		u32 end;

		if (!oldest)
			return false;
		if (shca_request_kind(oldest->wqe)->traits & SHCA_REQ_ANSWERED) {
			if (shows_loss)
				shca_recovery_resend(qp, SHCA_IMPLIED_NAKS);
			return false;
		}
		end = oldest->psn + oldest->packets;
		advance(qp, shca_before(end, psn) ? end : psn);
	}
	return sending(qp);
}

static void take_nak(struct shca_qp *qp, u8 syndrome)
{
	if ((syndrome & SHCA_AETH_KIND) == SHCA_AETH_RNR_NAK) {
		shca_recovery_not_ready(qp, syndrome);
		return;
	}
	switch (syndrome & (SHCA_AETH_KIND | SHCA_AETH_VALUE)) {
	case SHCA_AETH_NAK_SEQUENCE:
		shca_recovery_resend(qp, SHCA_SEQUENCE_NAKS);
		break;
	case SHCA_AETH_NAK_INVALID_REQUEST:
		shca_send_fail(qp, SHCA_NAK_INVALID_REQUEST);
		break;
	case SHCA_AETH_NAK_ACCESS:
		shca_send_fail(qp, SHCA_NAK_ACCESS);
		break;
	case SHCA_AETH_NAK_OPERATION:
		shca_send_fail(qp, SHCA_NAK_OPERATION);
		break;
	default:
		shca_send_fail(qp, SHCA_BAD_RESPONSE);
	}
}

/* Checks a response against its request and stores what it brings. */
static enum shca_counter store(struct shca_qp *qp, const struct shca_cursor *at,
			       const struct shca_packet *pkt)
{
	const struct shca_send_wqe *wqe = at->wqe;
	const struct shca_sg_list list = { qp->pd, wqe->sge, wqe->num_sge };
	u8 traits = shca_request_kind(wqe)->traits;
	u32 psn = qp->req.unacked_psn;
	u32 offset = (psn - at->psn) * qp->attr.mtu;
	u32 length = traits & SHCA_REQ_READ ? min_t(u32, wqe->length - offset, qp->attr.mtu) : 0;

	if (!(traits & SHCA_REQ_ANSWERED) || pkt->length != length ||
	    !(traits & SHCA_REQ_ATOMIC) != !(pkt->traits & SHCA_HAS_ATOMIC_ACK_ETH) ||
	    !(pkt->traits & SHCA_IS_LAST) != (shca_read_span(qp, at, psn) > 1) ||
	    ((pkt->traits & SHCA_HAS_AETH) && (pkt->syndrome & SHCA_AETH_KIND) != SHCA_AETH_ACK))
		return SHCA_BAD_RESPONSE;

	if (traits & SHCA_REQ_ATOMIC)
		return shca_memory_scatter(qp, &list, 0, (const u8 *)&pkt->original, sizeof(u64));
	return shca_memory_scatter(qp, &list, offset, pkt->payload, length);
}

static void take_response(struct shca_qp *qp, const struct shca_packet *pkt)
{
	const struct shca_cursor *oldest = outstanding(qp);
	enum shca_counter cause;

	if (!oldest)
		return;
	cause = store(qp, oldest, pkt);
	if (cause == SHCA_MEMORY_ABSENT) {
		shca_blame_packet(qp, pkt, cause);
		shca_recovery_pause(qp, ABSENT_PAUSE);
	} else if (cause) {
		shca_send_fail(qp, cause);
	} else {
		if ((pkt->traits & SHCA_IS_LAST) && qp->req.reads)
			qp->req.reads--;
		advance(qp, qp->req.unacked_psn + 1);
	}
}

void shca_completer_receive(struct shca_qp *qp, const struct shca_packet *pkt)
{
	const struct shca_requester *req = &qp->req;
	u32 psn = shca_psn_extend(pkt->psn, req->unacked_psn);

	if (!sending(qp) || psn - req->unacked_psn >= req->unsent_psn - req->unacked_psn) {
		shca_blame_packet(qp, pkt, SHCA_RX_STALE_RESPONSE);
		return;
	}

	if (pkt->opcode != SHCA_OP_ACK) {
		if (acknowledge(qp, psn, true))
			take_response(qp, pkt);
	} else if ((pkt->syndrome & SHCA_AETH_KIND) == SHCA_AETH_ACK) {
		/* A duplicate's ACK has the newest PSN, ahead of responses yet to be repeated. */
		acknowledge(qp, psn + 1, !shca_before(psn, req->fresh_psn));
	} else if (acknowledge(qp, psn, true)) {
		take_nak(qp, pkt->syndrome);
	}
}
