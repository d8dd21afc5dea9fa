// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC within one port: the neighbour's responder takes many packets' worth at once, straight from
 * the requester's memory, and needs to send no answer. Only success is handled here. Anything
 * else leaves both QPs as they were, and is then found again, and reported, by real packets.
 */
#include "hca/transport/transport.h"

static bool are_connected(const struct shca_qp *qp, const struct shca_qp *peer)
{
	return qp->service == SHCA_RC && peer->service == SHCA_RC && !qp->xrc && !peer->xrc &&
	       peer->state >= SHCA_QPS_RTR && peer->state != SHCA_QPS_ERROR &&
	       peer->attr.dest_qpn == qp->qpn && peer->attr.mtu == qp->attr.mtu &&
	       shca_pkey_match(shca_qp_pkey(qp, qp->attr.pkey_index),
			       shca_qp_pkey(peer, peer->attr.pkey_index));
}

u32 shca_shortcut(struct shca_qp *qp, const struct shca_cursor *at, u32 psns)
{
	const struct shca_send_wqe *wqe = at->wqe;
	struct shca_requester *req = &qp->req;
	u32 number = req->next_psn - at->psn;
	struct shca_span own = { qp, { qp->pd, wqe->sge, wqe->num_sge }, number * qp->attr.mtu };
	bool is_inline = wqe->flags & SHCA_SEND_INLINE;
	struct shca_packet pkt;

	if (req->unacked_psn != req->unsent_psn || !are_connected(qp, qp->neighbour->qp))
		return 0;
	if (wqe->opcode == SHCA_WR_READ)
		own.access = SHCA_ACCESS_LOCAL_WRITE;
	else if (shca_request_kind(wqe)->traits & SHCA_REQ_ANSWERED)
		return 0;
	else if (!is_inline)
		psns = min_t(u32, at->packets - number, qp->budget);

	shca_request_describe(qp, at, psns, &pkt);
	pkt.traits = shca_opcode_traits(pkt.opcode);
	pkt.payload = is_inline ? wqe->data + own.offset : NULL;
	if (!shca_responder_take(qp->neighbour->qp, &pkt, is_inline ? NULL : &own))
		return 0;

	qp->neighbour->packets += psns;
	qp->neighbour->bytes += wqe->opcode == SHCA_WR_READ ? pkt.dma_length : pkt.length;
	qp->budget -= (int)psns;
	req->next_psn += psns;
	req->unsent_psn = req->next_psn;
	shca_recovery_progress(qp, req->next_psn);
	return psns;
}
