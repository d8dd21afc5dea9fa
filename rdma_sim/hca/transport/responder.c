// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving side of RC and UC: sequencing, SENDs and WRITEs, and what an error leads to. */
#include "hca/transport/transport.h"

#define MESSAGE (SHCA_IS_SEND | SHCA_IS_WRITE)

static enum shca_counter take_send(struct shca_qp *qp, const struct shca_packet *pkt,
				   const struct shca_span *span)
{
	enum shca_counter cause = shca_recv_claim(qp);

	if (!cause)
		cause = shca_recv_place(qp, qp->resp.received, pkt->payload, span, pkt->length);
	if (!cause && (pkt->traits & SHCA_HAS_IETH))
		cause = shca_key_invalidate(qp, pkt->immediate, true);
	return cause;
}

static enum shca_counter write_from(struct shca_qp *qp, const struct shca_claim *claim,
				    const struct shca_span *span)
{
	const struct shca_sge range = { claim->addr, claim->length, claim->key };

	return shca_memory_move((struct shca_span){ qp,
						    { claim->pd, &range, 1 },
						    0,
						    claim->access },
				*span, claim->length);
}

static enum shca_counter take_write(struct shca_qp *qp, const struct shca_packet *pkt,
				    const struct shca_span *span)
{
	struct shca_responder *resp = &qp->resp;
	struct shca_claim claim = { .pd = qp->pd, .access = SHCA_ACCESS_REMOTE_WRITE };
	enum shca_counter cause = SHCA_OK;
	u32 left;

	if (!(qp->attr.access & SHCA_ACCESS_REMOTE_WRITE))
		return SHCA_QP_PERMISSION;
	if (pkt->traits & SHCA_IS_FIRST) {
		resp->va = pkt->va;
		resp->rkey = pkt->rkey;
		resp->dma_length = pkt->dma_length;
	}
	left = resp->dma_length - resp->received;
	if (resp->dma_length > SHCA_MAX_MESSAGE_BYTES ||
	    (pkt->traits & SHCA_IS_LAST ? pkt->length != left : pkt->length >= left))
		return SHCA_BAD_DMA_LENGTH;

	claim.addr = resp->va + resp->received;
	claim.key = resp->rkey;
	/* A WRITE that would run out of bounds changes nothing. */
	if ((pkt->traits & SHCA_IS_FIRST) && (span || !(pkt->traits & SHCA_IS_LAST)) && left) {
		claim.length = left;
		cause = shca_memory_check(qp, &claim);
	}
	if (!cause && (pkt->traits & SHCA_HAS_IMM))
		cause = shca_recv_claim(qp);
	if (cause)
		return cause;
	claim.length = pkt->length;
	return span ? write_from(qp, &claim, span) : shca_memory_write(qp, &claim, pkt->payload);
}

static bool fits_mtu(const struct shca_qp *qp, const struct shca_packet *pkt)
{
	if (!(pkt->traits & SHCA_IS_LAST))
		return pkt->length == qp->attr.mtu;
	return pkt->length <= qp->attr.mtu && (pkt->length || (pkt->traits & SHCA_IS_FIRST));
}

bool shca_responder_select(struct shca_qp *qp, u32 srqn)
{
	qp->pd = shca_host_xrc_pd(qp, srqn);
	return qp->pd;
}

static enum shca_counter follow_xrceth(struct shca_qp *qp, const struct shca_packet *pkt)
{
	struct shca_responder *resp = &qp->resp;

	if ((resp->message || resp->has_wqe) && pkt->srqn != resp->srqn)
		return SHCA_BAD_OPCODE_ORDER;
	resp->srqn = pkt->srqn;
	if (!shca_responder_select(qp, pkt->srqn))
		return SHCA_XRC_BAD_SRQ;
	/* The number may have gone to another SRQ since the receive was taken. */
	resp->wqe->pd = qp->pd;
	return SHCA_OK;
}

static void end_message(struct shca_responder *resp)
{
	resp->message = 0;
	resp->received = 0;
}

/*
 * Carries out the expected packet, or with @span several in one. After a failure the same packet
 * can be tried again.
 */
static enum shca_counter execute(struct shca_qp *qp, const struct shca_packet *pkt,
				 const struct shca_span *span)
{
	struct shca_responder *resp = &qp->resp;
	enum shca_counter cause;

	if (!pkt->traits)
		return SHCA_RX_BAD_OPCODE;
	if (resp->message != (pkt->traits & SHCA_IS_FIRST ? 0 : pkt->traits & MESSAGE))
		return SHCA_BAD_OPCODE_ORDER;
	if (!span && !fits_mtu(qp, pkt))
		return SHCA_MTU_MISMATCH;
	cause = qp->xrc ? follow_xrceth(qp, pkt) : SHCA_OK;
	if (cause)
		return cause;
	if (!(pkt->traits & MESSAGE))
		return span ? shca_reply_read_into(qp, pkt, span) : shca_reply_execute(qp, pkt);

	cause = pkt->traits & SHCA_IS_SEND ? take_send(qp, pkt, span) : take_write(qp, pkt, span);
	if (cause)
		return cause;

	resp->expected_psn += span ? shca_packet_count(qp, pkt->length) : 1;
	resp->message = pkt->traits & MESSAGE;
	resp->received += pkt->length;
	if (pkt->traits & SHCA_IS_LAST) {
		if (pkt->traits & (SHCA_IS_SEND | SHCA_HAS_IMM)) {
			struct shca_completion wc = { .length = resp->received };

			shca_recv_complete(qp, pkt, &wc);
		}
		resp->msn++;
		end_message(resp);
	}
	return SHCA_OK;
}

/* Whether the receive request is at fault, and not the packet. */
static bool is_own_fault(enum shca_counter cause)
{
	enum shca_status status = shca_cause_status(cause);

	return status == SHCA_WC_LOCAL_PROTECTION || status == SHCA_WC_LOCAL_QP_OPERATION;
}

static bool is_transient(enum shca_counter cause)
{
	return cause == SHCA_NO_RECEIVE || cause == SHCA_MEMORY_ABSENT ||
	       cause == SHCA_FAULT_NOT_READY;
}

/* The user hears of it through the receive request in use, or else through an event. */
void shca_responder_fail(struct shca_qp *qp, const struct shca_packet *pkt, enum shca_counter cause,
			 u32 psn)
{
	enum shca_status status = shca_cause_status(cause);
	u8 syndrome = SHCA_AETH_NAK_INVALID_REQUEST;

	if (is_own_fault(cause))
		syndrome = SHCA_AETH_NAK_OPERATION;
	else if (status == SHCA_WC_LOCAL_ACCESS || status == SHCA_WC_MEMORY_OPERATION)
		syndrome = SHCA_AETH_NAK_ACCESS;

	shca_blame_packet(qp, pkt, cause);
	if (qp->resp.has_wqe)
		shca_recv_fail(qp, cause);
	else if (syndrome == SHCA_AETH_NAK_ACCESS || cause == SHCA_MISALIGNED_ATOMIC)
		shca_host_event(qp, SHCA_EVENT_ACCESS_ERROR);
	else
		shca_host_event(qp, SHCA_EVENT_INVALID_REQUEST);
	shca_reply_acknowledge(qp, syndrome, psn);
	qp->resp.failing = true;
}

static void receive_reliable(struct shca_qp *qp, const struct shca_packet *pkt, u32 psn)
{
	struct shca_responder *resp = &qp->resp;
	enum shca_counter cause;

	if (shca_before(psn, resp->expected_psn)) {
		shca_blame_packet(qp, pkt, SHCA_DUPLICATE_REQUEST);
		if (!(pkt->traits & MESSAGE))
			shca_reply_repeat(qp, pkt, psn);
		else if (!resp->ack_due)
			shca_reply_acknowledge(qp, SHCA_AETH_ACK_NO_CREDITS,
					       resp->expected_psn - 1);
		return;
	}
	if (psn != resp->expected_psn) {
		shca_blame_packet(qp, pkt, SHCA_OUT_OF_SEQUENCE);
		if (!resp->out_of_sequence)
			shca_reply_acknowledge(qp, SHCA_AETH_NAK_SEQUENCE, resp->expected_psn);
		resp->out_of_sequence = true;
		return;
	}

	/* A NAK that has not left yet is out of date, but it also acknowledged earlier packets. */
	if (resp->out_of_sequence && resp->ack_due)
		shca_reply_acknowledge(qp, SHCA_AETH_ACK_NO_CREDITS, psn - 1);
	cause = qp->forced ?: execute(qp, pkt, NULL);
	resp->out_of_sequence = cause;
	if (is_transient(cause)) {
		shca_blame_packet(qp, pkt, cause);
		shca_reply_acknowledge(qp, SHCA_AETH_RNR_NAK | qp->attr.min_rnr_timer, psn);
	} else if (cause) {
		shca_responder_fail(qp, pkt, cause, psn);
	} else if (!(pkt->traits & MESSAGE)) {
		/* The response acknowledges all before it. Sent now, no later WRITE changes it. */
		resp->ack_due = false;
		shca_reply_run(qp);
	} else if (pkt->ack_request || (pkt->traits & SHCA_IS_LAST) || resp->ack_due) {
		shca_reply_acknowledge(qp, SHCA_AETH_ACK_NO_CREDITS, psn);
	}
}

/* UC gives up a damaged message in silence and starts again at the next first packet. */
static void receive_unreliable(struct shca_qp *qp, const struct shca_packet *pkt, u32 psn)
{
	struct shca_responder *resp = &qp->resp;
	enum shca_counter cause = SHCA_OUT_OF_SEQUENCE;

	if (pkt->traits & SHCA_IS_FIRST) {
		end_message(resp);
		resp->expected_psn = psn;
	}
	if (psn == resp->expected_psn)
		cause = execute(qp, pkt, NULL);
	if (!cause)
		return;

	shca_blame_packet(qp, pkt, cause);
	end_message(resp);
	if (cause == SHCA_OUT_OF_SEQUENCE || is_transient(cause) ||
	    (cause != SHCA_RECEIVE_TOO_SMALL && !is_own_fault(cause)))
		return;
	shca_recv_fail(qp, cause);
	if (cause != SHCA_RECEIVE_TOO_SMALL)
		shca_qp_set_state(qp, SHCA_QPS_ERROR);
}

void shca_responder_receive(struct shca_qp *qp, const struct shca_packet *pkt)
{
	struct shca_responder *resp = &qp->resp;
	u32 psn = shca_psn_extend(pkt->psn, resp->expected_psn);

	if (qp->state == SHCA_QPS_RTR && !resp->established) {
		resp->established = true;
		shca_host_event(qp, SHCA_EVENT_ESTABLISHED);
	}

	if (resp->failing)
		shca_blame_packet(qp, pkt, SHCA_RX_QP_NOT_READY);
	else if (qp->service == SHCA_RC)
		receive_reliable(qp, pkt, psn);
	else
		receive_unreliable(qp, pkt, psn);
}

bool shca_responder_take(struct shca_qp *qp, const struct shca_packet *pkt,
			 const struct shca_span *span)
{
	const struct shca_responder *resp = &qp->resp;

	/* Whatever has to be answered or announced first is left to the packets. */
	if (resp->ack_due || resp->out_of_sequence || resp->replies_due != resp->replies_made ||
	    (qp->state == SHCA_QPS_RTR && !resp->established))
		return false;
	return !((pkt->psn ^ resp->expected_psn) & SHCA_24_BITS) && !execute(qp, pkt, span);
}
