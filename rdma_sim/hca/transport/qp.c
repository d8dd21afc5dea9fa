// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QP states, and the way in and out for packets. */
#include "hca/transport/transport.h"

u16 shca_qp_pkey(const struct shca_qp *qp, u16 index)
{
	return READ_ONCE(qp->port->pkeys[index % SHCA_PKEYS]);
}

u8 *shca_transmit_begin(struct shca_qp *qp, const struct shca_path *path, struct shca_packet *pkt)
{
	u8 *bytes;

	pkt->traits = shca_opcode_traits(pkt->opcode | (qp->xrc ? SHCA_XRC : 0));
	bytes = shca_host_packet_begin(qp, path, pkt->dest_qpn, shca_packet_size(pkt));
	return bytes ? shca_packet_build(pkt, bytes) : NULL;
}

void shca_transmit_commit(struct shca_qp *qp)
{
	shca_host_packet_commit(qp);
	qp->budget--;
}

enum shca_status shca_cause_status(enum shca_counter cause)
{
	switch (cause) {
	case SHCA_OK:
		return SHCA_WC_SUCCESS;
	case SHCA_FLUSHED:
		return SHCA_WC_FLUSHED;
	case SHCA_WQE_BAD_LENGTH:
	case SHCA_RECEIVE_TOO_SMALL:
		return SHCA_WC_LOCAL_LENGTH;
	case SHCA_LKEY_INVALID ... SHCA_LKEY_BOUNDS:
		return SHCA_WC_LOCAL_PROTECTION;
	case SHCA_RKEY_INVALID ... SHCA_RKEY_BOUNDS:
	case SHCA_FAULT_ACCESS:
		return SHCA_WC_LOCAL_ACCESS;
	case SHCA_BAD_BIND:
	case SHCA_BAD_INVALIDATE:
	case SHCA_BAD_FAST_REG:
		return SHCA_WC_MEMORY_OPERATION;
	case SHCA_BAD_RESPONSE:
		return SHCA_WC_BAD_RESPONSE;
	case SHCA_RETRY_EXCEEDED:
		return SHCA_WC_RETRY_EXCEEDED;
	case SHCA_RNR_RETRY_EXCEEDED:
		return SHCA_WC_RNR_RETRY_EXCEEDED;
	case SHCA_BAD_OPCODE_ORDER ... SHCA_MISALIGNED_ATOMIC:
	case SHCA_XRC_BAD_SRQ:
	case SHCA_RX_BAD_OPCODE:
	case SHCA_NAK_INVALID_REQUEST:
		return SHCA_WC_REMOTE_INVALID_REQUEST;
	case SHCA_NAK_ACCESS:
		return SHCA_WC_REMOTE_ACCESS;
	case SHCA_NAK_OPERATION:
		return SHCA_WC_REMOTE_OPERATION;
	default:
		return SHCA_WC_LOCAL_QP_OPERATION;
	}
}

static void enter_error(struct shca_qp *qp)
{
	qp->req.timer = SHCA_TIMER_OFF;
	qp->req.draining = false;
	if (qp->resp.has_wqe)
		shca_recv_abandon(qp);
	if (qp->has_srq && !qp->xrc)
		shca_host_event(qp, SHCA_EVENT_LAST_WQE);
}

void shca_qp_set_state(struct shca_qp *qp, enum shca_qp_state state)
{
	enum shca_qp_state old = qp->state;

	/* The host looks at the state from outside, to refuse a post early. */
	WRITE_ONCE(qp->state, state);
	if (state == old)
		return;

	switch (state) {
	case SHCA_QPS_RESET:
		memset(&qp->attr, 0, sizeof(qp->attr));
		qp->req = (struct shca_requester){ .oldest.wqe = qp->req.oldest.wqe,
						   .sending.wqe = qp->req.sending.wqe };
		qp->resp = (struct shca_responder){ .wqe = qp->resp.wqe };
		break;
	case SHCA_QPS_RTR:
		qp->resp.expected_psn = qp->attr.rq_psn;
		break;
	case SHCA_QPS_RTS:
		qp->req.draining = false;
		if (old == SHCA_QPS_RTR)
			shca_requester_start(qp);
		break;
	case SHCA_QPS_SQD:
		qp->req.draining = true;
		break;
	case SHCA_QPS_ERROR:
		enter_error(qp);
		break;
	default:
		break;
	}
}

void shca_qp_fail(struct shca_qp *qp, enum shca_counter cause)
{
	if (qp->state == SHCA_QPS_ERROR || qp->state == SHCA_QPS_RESET)
		return;
	shca_blame_qp(qp, SHCA_QP_FAILED, cause);
	shca_qp_set_state(qp, SHCA_QPS_ERROR);
	shca_host_event(qp, SHCA_EVENT_FATAL);
}

static bool from_peer(const struct shca_path *path, const struct shca_origin *origin)
{
	if (origin->slid != path->dlid)
		return false;
	/* Inside an InfiniBand subnet the LID is the address, and the GRH is optional. */
	return path->dlid || (shca_gid_equal(&origin->sgid, &path->dgid) &&
			      shca_gid_equal(&origin->dgid, &path->sgid));
}

/* The role of the QPs that @pkt is for. */
static enum shca_xrc xrc_role_for(const struct shca_packet *pkt)
{
	if (!(pkt->traits & SHCA_IS_XRC))
		return SHCA_NOT_XRC;
	return pkt->traits & SHCA_IS_RESPONSE ? SHCA_XRC_SENDER : SHCA_XRC_RECEIVER;
}

static enum shca_counter admit(const struct shca_qp *qp, const struct shca_origin *origin,
			       const struct shca_packet *pkt)
{
	if ((pkt->opcode & SHCA_SERVICE_MASK) != qp->service || xrc_role_for(pkt) != qp->xrc)
		return SHCA_RX_WRONG_SERVICE;
	if (qp->state < SHCA_QPS_RTR || qp->state == SHCA_QPS_ERROR)
		return SHCA_RX_QP_NOT_READY;
	if (qp->service == SHCA_UD)
		return SHCA_OK;
	if (!from_peer(&qp->attr.path, origin))
		return SHCA_RX_WRONG_SOURCE;
	if (!shca_pkey_match(pkt->pkey, shca_qp_pkey(qp, qp->attr.pkey_index)))
		return SHCA_RX_WRONG_PKEY;
	return SHCA_OK;
}

void shca_qp_refuse(struct shca_qp *qp, const struct shca_origin *origin,
		    const struct shca_packet *pkt, enum shca_counter cause)
{
	bool qkey = cause == SHCA_RX_WRONG_QKEY;

	if (qkey || cause == SHCA_RX_WRONG_PKEY) {
		struct shca_violation *last = &qp->port->violations[qkey];

		WRITE_ONCE(last->key, qkey ? pkt->qkey : pkt->pkey);
		WRITE_ONCE(last->src_qpn,
			   qp->service == SHCA_UD ? pkt->src_qpn : qp->attr.dest_qpn);
		WRITE_ONCE(last->dest_qpn, qp->qpn);
		WRITE_ONCE(last->slid, origin->slid);
		WRITE_ONCE(last->sl, origin->sl);
	}
	shca_blame_packet(qp, pkt, cause);
}

void shca_qp_receive(struct shca_qp *qp, const struct shca_origin *origin, const u8 *bytes,
		     u32 size)
{
	struct shca_packet pkt;
	enum shca_counter cause = shca_packet_parse(&pkt, bytes, size);

	/* An RC responder answers a reserved operation with a NAK. */
	if (cause && (cause != SHCA_RX_BAD_OPCODE || qp->service != SHCA_RC ||
		      (pkt.opcode & SHCA_SERVICE_MASK) != SHCA_RC)) {
		shca_blame_qp(qp, SHCA_QP_DROPPED, cause);
		return;
	}

	cause = admit(qp, origin, &pkt);
	if (cause)
		shca_qp_refuse(qp, origin, &pkt, cause);
	else if (qp->service == SHCA_UD)
		shca_datagram_receive(qp, origin, &pkt);
	else if (pkt.traits & SHCA_IS_RESPONSE)
		shca_completer_receive(qp, &pkt);
	else
		shca_responder_receive(qp, &pkt);
}

void shca_qp_run(struct shca_qp *qp)
{
	if (qp->service == SHCA_RC && qp->state >= SHCA_QPS_RTR && qp->state != SHCA_QPS_ERROR)
		shca_reply_run(qp);
	if (qp->state == SHCA_QPS_RTS || qp->state == SHCA_QPS_SQD)
		shca_requester_run(qp);
	if (qp->state >= SHCA_QPS_SQE)
		shca_send_flush(qp);
	if (qp->state == SHCA_QPS_ERROR)
		shca_recv_flush(qp);
}
