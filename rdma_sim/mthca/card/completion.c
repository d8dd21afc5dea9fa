// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The engine's completions and events, in the card's formats. */
#include "mthca/card/parts.h"

#define IS_SEND 0x80

static const u8 syndromes[] = {
	[SHCA_WC_LOCAL_LENGTH] = MT_LOCAL_LENGTH,
	[SHCA_WC_LOCAL_QP_OPERATION] = MT_LOCAL_QP_OPERATION,
	[SHCA_WC_LOCAL_PROTECTION] = MT_LOCAL_PROTECTION,
	[SHCA_WC_FLUSHED] = MT_FLUSHED,
	[SHCA_WC_MEMORY_OPERATION] = MT_BIND_ERROR,
	[SHCA_WC_BAD_RESPONSE] = MT_BAD_RESPONSE,
	[SHCA_WC_LOCAL_ACCESS] = MT_LOCAL_ACCESS,
	[SHCA_WC_REMOTE_INVALID_REQUEST] = MT_REMOTE_INVALID_REQUEST,
	[SHCA_WC_REMOTE_ACCESS] = MT_REMOTE_ACCESS,
	[SHCA_WC_REMOTE_OPERATION] = MT_REMOTE_OPERATION,
	[SHCA_WC_RETRY_EXCEEDED] = MT_RETRY_EXCEEDED,
	[SHCA_WC_RNR_RETRY_EXCEEDED] = MT_RNR_RETRY_EXCEEDED,
};

static const u8 events[] = {
	[SHCA_EVENT_FATAL] = MT_EVENT_QP_FATAL,
	[SHCA_EVENT_INVALID_REQUEST] = MT_EVENT_INVALID_REQUEST,
	[SHCA_EVENT_ACCESS_ERROR] = MT_EVENT_ACCESS_ERROR,
	[SHCA_EVENT_ESTABLISHED] = MT_EVENT_ESTABLISHED,
	[SHCA_EVENT_SQ_DRAINED] = MT_EVENT_SQ_DRAINED,
	[SHCA_EVENT_LAST_WQE] = MT_EVENT_LAST_WQE,
};

void shca_host_event(struct shca_qp *qp, enum shca_event event)
{
	mt_event_raise(mt_card_of(qp->port), events[event], mt_qp_of(qp)->object.number);
}

static void describe_sender(const struct shca_qp *hca, const struct shca_completion *wc, u8 *cqe)
{
	const struct shca_origin *origin = wc->origin;

	put_unaligned_be32(origin ? wc->src_qpn : hca->attr.dest_qpn, cqe + MT_CQE_REMOTE_QPN);
	put_unaligned_be16(origin ? origin->slid : hca->attr.path.dlid, cqe + MT_CQE_REMOTE_LID);
	cqe[MT_CQE_SL] = (origin ? origin->sl : hca->attr.path.sl) << 4;
	if (origin)
		cqe[MT_CQE_GRH_PATH_BITS] = origin->path_bits | (origin->grh ? MT_PATH_GLOBAL : 0);
}

/* A receive has the opcode of a packet. */
static void describe_receive(const struct shca_qp *hca, const struct shca_completion *wc, u8 *cqe)
{
	u32 immediate = wc->immediate;

	describe_sender(hca, wc, cqe);
	if (wc->opcode == SHCA_WR_WRITE_IMM) {
		cqe[MT_CQE_OPCODE] = SHCA_OP_WRITE_ONLY_IMM;
	} else if (wc->opcode == SHCA_WR_SEND_IMM) {
		cqe[MT_CQE_OPCODE] = SHCA_OP_SEND_ONLY_IMM;
	} else {
		cqe[MT_CQE_OPCODE] = SHCA_OP_SEND_ONLY;
		immediate = (u32)wc->pkey_index << 16;
	}
	put_unaligned_be32(immediate, cqe + MT_CQE_IMMEDIATE);
}

/*
 * From one error entry, a Tavor's driver makes up the flushes of the sends that follow it in the
 * chain. The entry's count of doorbells is zero, so the driver stops at the next one.
 */
static bool driver_flushes(struct mt_qp *qp, const struct shca_completion *wc)
{
	bool after_failure = qp->send_failed;

	qp->send_failed = wc->status;
	return after_failure && (wc->id & MT_ID_FOLLOWS);
}

void shca_host_complete(struct shca_qp *qp, const struct shca_completion *wc)
{
	struct mt_card *card = mt_card_of(qp->port);
	struct mt_qp *own = mt_qp_of(qp);
	u32 cqn = mt_get24(own->context + (wc->receive ? MT_QP_RECEIVE_CQ : MT_QP_SEND_CQ));
	u8 cqe[MT_ENTRY_BYTES] = {};

	if (!mt_memfree(card) && !wc->receive && driver_flushes(own, wc))
		return;

	put_unaligned_be32(own->object.number, cqe + MT_CQE_QPN);
	put_unaligned_be32(wc->length, cqe + MT_CQE_LENGTH);
	put_unaligned_be32(wc->id, cqe + MT_CQE_WQE);
	if (wc->status) {
		cqe[MT_CQE_OPCODE] = MT_CQE_ERROR + !wc->receive;
		cqe[MT_CQE_SYNDROME] = syndromes[wc->status];
		cqe[MT_CQE_CAUSE] = wc->cause;
	} else if (wc->receive) {
		describe_receive(qp, wc, cqe);
	} else {
		cqe[MT_CQE_OPCODE] = mt_send_opcode(wc->opcode);
		cqe[MT_CQE_IS_SEND] = IS_SEND;
	}
	if (!mt_cq_post(card, cqn, cqe, wc->solicited || wc->status))
		mt_qp_doom(own, SHCA_CQ_OVERFLOW);
}
