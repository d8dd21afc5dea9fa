// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving side of UD, QP0 and QP1. */
#include "hca/subnet/mad.h"
#include "hca/transport/transport.h"

/* QP0 is in no partition, and QP1 is in all of the port's. Negative if there is no match. */
static int match_pkey(const struct shca_qp *qp, u16 pkey)
{
	int i;

	if (!qp->qpn)
		return 0;
	if (qp->qpn > 1)
		return shca_pkey_match(pkey, shca_qp_pkey(qp, qp->attr.pkey_index)) ?
			       qp->attr.pkey_index :
			       -1;
	for (i = 0; i < SHCA_PKEYS; i++)
		if (shca_pkey_match(pkey, shca_qp_pkey(qp, i)))
			return i;
	return -1;
}

static enum shca_counter admit(const struct shca_qp *qp, const struct shca_packet *pkt,
			       int pkey_index)
{
	if (pkey_index < 0)
		return SHCA_RX_WRONG_PKEY;
	if (qp->qpn && pkt->qkey != qp->attr.qkey)
		return SHCA_RX_WRONG_QKEY;
	/* The MAD layer would take a stale buffer's tail for part of a short MAD. */
	if (qp->qpn <= 1 ? pkt->length != SHCA_MAD_BYTES : pkt->length > READ_ONCE(qp->port->mtu))
		return SHCA_RX_BAD_LENGTH;
	return SHCA_OK;
}

static enum shca_counter place(struct shca_qp *qp, const struct shca_origin *origin,
			       const struct shca_packet *pkt)
{
	enum shca_counter cause = shca_recv_claim(qp);

	if (!cause)
		cause = shca_recv_place(qp, SHCA_GRH_BYTES, pkt->payload, NULL, pkt->length);
	if (!cause && origin->grh)
		cause = shca_recv_place(qp, 0, origin->grh, NULL, SHCA_GRH_BYTES);
	return cause;
}

void shca_datagram_receive(struct shca_qp *qp, const struct shca_origin *origin,
			   const struct shca_packet *pkt)
{
	int pkey_index = match_pkey(qp, pkt->pkey);
	struct shca_completion wc = {
		.length = SHCA_GRH_BYTES + pkt->length,
		.pkey_index = pkey_index,
		.src_qpn = pkt->src_qpn,
		.origin = origin,
	};
	enum shca_counter cause = admit(qp, pkt, pkey_index);

	if (cause) {
		shca_qp_refuse(qp, origin, pkt, cause);
		return;
	}

	cause = place(qp, origin, pkt);
	if (!cause) {
		shca_recv_complete(qp, pkt, &wc);
		return;
	}
	shca_blame_packet(qp, pkt, cause);
	if (cause != SHCA_NO_RECEIVE && cause != SHCA_MEMORY_ABSENT) {
		shca_recv_fail(qp, cause);
		/* Anyone can send a long datagram, so only the owner's mistakes end the QP. */
		if (cause != SHCA_RECEIVE_TOO_SMALL)
			shca_qp_set_state(qp, SHCA_QPS_ERROR);
	}
}
