// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns send requests into packets, for every service. */
#include "hca/transport/transport.h"

#define QKEY_USE_OWN 0x80000000U
/* Within a long message, every this many packets ask for an ACK to keep the window open. */
#define ACK_INTERVAL 16

void shca_requester_start(struct shca_qp *qp)
{
	struct shca_requester *req = &qp->req;

	req->unacked_psn = qp->attr.sq_psn;
	req->unsent_psn = qp->attr.sq_psn;
	req->oldest.psn = qp->attr.sq_psn;
	req->window = shca_window_limit(qp);
	shca_recovery_rewind(qp);
}

static u32 window(const struct shca_requester *req)
{
	return req->probing ? 1 : req->window;
}

/* Whether the request must wait for earlier ones, or for the window, to send @psns more. */
static bool must_wait(const struct shca_qp *qp, const struct shca_cursor *at, u8 traits, u32 psns)
{
	const struct shca_requester *req = &qp->req;
	u32 in_flight = req->next_psn - req->unacked_psn;

	if ((at->wqe->flags & SHCA_SEND_FENCE) && req->next_psn == at->psn && req->reads)
		return true;
	/* An earlier request may need the key again, to be retransmitted. */
	if (at->wqe->opcode == SHCA_WR_LOCAL_INV)
		return at->index == req->unstarted && at->index != req->oldest.index;
	if ((traits & SHCA_REQ_ANSWERED) && req->reads >= qp->attr.max_rd_atomic)
		return true;
	return psns && in_flight && in_flight + psns > window(req);
}

static enum shca_counter execute_local(struct shca_qp *qp, const struct shca_send_wqe *wqe)
{
	qp->budget--;
	switch (wqe->opcode) {
	case SHCA_WR_BIND:
		return shca_key_bind(qp, &wqe->bind);
	case SHCA_WR_FAST_REG:
		return shca_key_register(qp, wqe->reg.key, wqe->reg.access);
	default:
		return shca_key_invalidate(qp, wqe->immediate, false);
	}
}

void shca_request_describe(const struct shca_qp *qp, const struct shca_cursor *at, u32 psns,
			   struct shca_packet *pkt)
{
	const struct shca_request_kind *kind = shca_request_kind(at->wqe);
	const struct shca_requester *req = &qp->req;
	const struct shca_send_wqe *wqe = at->wqe;
	u32 number = req->next_psn - at->psn;
	u32 offset = number * qp->attr.mtu;
	u32 left = wqe->length - offset;
	bool last = number + psns == at->packets;
	u16 pkey_index = qp->attr.pkey_index;

	if ((!number && last) || (kind->traits & SHCA_REQ_READ))
		pkt->opcode = kind->only;
	else
		pkt->opcode = !number ? kind->first : last ? kind->last : kind->middle;
	pkt->opcode |= qp->service;
	pkt->psn = req->next_psn;
	pkt->immediate = wqe->immediate;
	pkt->length = !(kind->traits & SHCA_REQ_DATA) ? 0 : last ? left : psns * qp->attr.mtu;
	pkt->solicited = last && (wqe->flags & SHCA_SEND_SOLICITED) &&
			 (shca_opcode_traits(pkt->opcode) & (SHCA_IS_SEND | SHCA_HAS_IMM));
	pkt->ack_request = qp->service == SHCA_RC &&
			   (last || !((number + 1) % ACK_INTERVAL) ||
			    req->next_psn + psns - req->unacked_psn >= window(req));

	if (qp->service == SHCA_UD) {
		pkt->dest_qpn = wqe->ud.qpn & SHCA_24_BITS;
		pkt->qkey = wqe->ud.qkey & QKEY_USE_OWN ? qp->attr.qkey : wqe->ud.qkey;
		pkt->src_qpn = qp->qpn;
		if (qp->qpn == 1)
			pkey_index = wqe->ud.pkey_index;
	} else {
		pkt->dest_qpn = qp->attr.dest_qpn;
		pkt->va = wqe->remote.va + offset;
		pkt->rkey = wqe->remote.rkey;
		pkt->dma_length = (kind->traits & SHCA_REQ_READ) && !last ? psns * qp->attr.mtu :
									    left;
		pkt->swap_add = wqe->remote.swap_add;
		pkt->compare = wqe->remote.compare;
		pkt->feth = wqe->remote.feth;
		pkt->srqn = wqe->remote.srqn;
	}
	pkt->pkey = qp->qpn ? shca_qp_pkey(qp, pkey_index) : SHCA_PKEY_DEFAULT;
}

/* SHCA_MEMORY_ABSENT also stands for a link that cannot take the packet yet. */
static enum shca_counter transmit(struct shca_qp *qp, const struct shca_cursor *at, u32 psns)
{
	const struct shca_send_wqe *wqe = at->wqe;
	const struct shca_sg_list list = { qp->pd, wqe->sge, wqe->num_sge };
	u32 offset = (qp->req.next_psn - at->psn) * qp->attr.mtu;
	enum shca_counter cause = SHCA_OK;
	struct shca_packet pkt;
	u8 *payload;

	shca_request_describe(qp, at, psns, &pkt);
	payload = shca_transmit_begin(qp, qp->service == SHCA_UD ? &wqe->ud.path : &qp->attr.path,
				      &pkt);
	if (!payload)
		return SHCA_MEMORY_ABSENT;

	if (pkt.length && (wqe->flags & SHCA_SEND_INLINE))
		shca_host_copy(payload, wqe->data + offset, pkt.length);
	else
		cause = shca_memory_gather(qp, &list, offset, payload, pkt.length);
	if (!cause)
		shca_transmit_commit(qp);
	return cause;
}

static void account(struct shca_qp *qp, u8 traits, u32 psns)
{
	struct shca_requester *req = &qp->req;
	bool was_idle = req->unacked_psn == req->unsent_psn;

	if (shca_before(req->next_psn, req->unsent_psn))
		shca_host_count(qp->port, SHCA_RETRANSMITS);
	req->next_psn += psns;
	if (shca_before(req->unsent_psn, req->next_psn))
		req->unsent_psn = req->next_psn;
	if (traits & SHCA_REQ_ANSWERED)
		req->reads++;

	if (qp->service == SHCA_RC)
		shca_recovery_sent(qp, was_idle);
	else
		req->unacked_psn = req->next_psn;
}

/* Sends one packet or carries out one local operation. False if it could do neither. */
static bool step(struct shca_qp *qp)
{
	struct shca_requester *req = &qp->req;
	struct shca_cursor *at = &req->sending;
	bool unstarted = at->index == req->unstarted;
	enum shca_counter cause;
	u32 psns = 0, moved = 0;
	u8 traits;

	if ((req->fault && !shca_before(at->index, req->fault_index)) ||
	    (unstarted && qp->state == SHCA_QPS_SQD) || !shca_cursor_load(qp, at))
		return false;

	traits = shca_request_kind(at->wqe)->traits;
	cause = at->wqe->fault;
	/* A rewritten request can end before the packet that is to be sent again. */
	if (req->next_psn != at->psn && req->next_psn - at->psn >= at->packets)
		cause = SHCA_WQE_MALFORMED;
	if (!cause) {
		if (at->packets)
			psns = traits & SHCA_REQ_READ ? shca_read_span(qp, at, req->next_psn) : 1;
		if (must_wait(qp, at, traits, psns))
			return false;
		if (psns && qp->neighbour)
			moved = shca_shortcut(qp, at, psns);
		if (moved)
			psns = 0;
		else if (psns)
			cause = transmit(qp, at, psns);
		else if (unstarted)
			cause = execute_local(qp, at->wqe);
	}
	if (cause == SHCA_MEMORY_ABSENT)
		return false;
	if (cause) {
		shca_blame_request(qp, at->wqe, cause);
		req->fault = cause;
		req->fault_index = at->index;
		shca_send_retire(qp);
		return false;
	}

	if (unstarted)
		req->unstarted++;
	if (psns)
		account(qp, traits, psns);
	if (req->next_psn - at->psn == at->packets) {
		/* If nothing of this or any earlier request is in flight, it is complete. */
		if (req->unacked_psn == req->next_psn && req->oldest.index == at->index) {
			req->oldest.packets = at->packets;
			shca_send_complete(qp, at->wqe, SHCA_OK);
		}
		shca_cursor_advance(at);
	}
	return true;
}

void shca_requester_run(struct shca_qp *qp)
{
	struct shca_requester *req = &qp->req;

	while (qp->budget > 0 && req->timer != SHCA_TIMER_PAUSE && step(qp))
		;

	if (req->draining && qp->state == SHCA_QPS_SQD && req->oldest.index == req->unstarted) {
		req->draining = false;
		/* The path may change now, so a request read ahead is read again. */
		req->sending.loaded = false;
		if (qp->attr.notify_drained)
			shca_host_event(qp, SHCA_EVENT_SQ_DRAINED);
	}
}
