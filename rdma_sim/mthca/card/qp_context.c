// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that take a QP through its states. One in Reset does not exist for the card. */
#include <limits.h>
#include <stdlib.h>

#include "mthca/card/parts.h"

#define NOTIFY_DRAINED BIT(31) /* in the modifier */
#define LOG_DEPTH      (7U << MT_QP_LOG_DEPTH_SHIFT)
#define PKEY_INDEX     0x7f
#define MIGRATED       (3U << 11)
#define STATE_SQE      4
#define STATE_SQD      5
#define STATE_DRAINING 7

/* A transition changes an optional field only if its bit is given. */
enum option {
	ALTERNATE_PATH = BIT(0),
	ALLOW_READS = BIT(1),
	ALLOW_ATOMICS = BIT(2),
	ALLOW_WRITES = BIT(3),
	PKEY = BIT(4),
	QKEY = BIT(5),
	RNR_TIMER = BIT(6),
	PATH = BIT(7),
	REQUESTER_DEPTH = BIT(8),
	RESPONDER_DEPTH = BIT(9),
	MIGRATION = BIT(10),
	PORT = BIT(11),
	RETRY_COUNT = BIT(12),
	TIMEOUT = BIT(14),
	RNR_RETRY = BIT(15),
};

#define ALLOW	  (ALLOW_READS | ALLOW_ATOMICS | ALLOW_WRITES)
#define AT_INIT	  (ALLOW | PKEY | QKEY)
#define AT_RTS	  (ALLOW | QKEY | RNR_TIMER)
#define WHEN_IDLE (~0U)

static const struct transition {
	u16 opcode;
	u8 from, to;
	u32 options;
} transitions[] = {
	{ MT_INIT2INIT, SHCA_QPS_INIT, SHCA_QPS_INIT, AT_INIT | PORT },
	{ MT_INIT2RTR, SHCA_QPS_INIT, SHCA_QPS_RTR, AT_INIT },
	{ MT_RTR2RTS, SHCA_QPS_RTR, SHCA_QPS_RTS, AT_RTS },
	{ MT_RTS2RTS, SHCA_QPS_RTS, SHCA_QPS_RTS, AT_RTS },
	{ MT_RTS2SQD, SHCA_QPS_RTS, SHCA_QPS_SQD },
	{ MT_SQD2SQD, SHCA_QPS_SQD, SHCA_QPS_SQD, WHEN_IDLE },
	{ MT_SQD2RTS, SHCA_QPS_SQD, SHCA_QPS_RTS, AT_RTS },
	{ MT_SQERR2RTS, SHCA_QPS_SQE, SHCA_QPS_RTS, AT_RTS },
	{ MT_2ERR, SHCA_QPS_RESET, SHCA_QPS_ERROR },
};

/* Bits of the context that can change after RST2INIT, and the transition that always sets them */
static const struct field {
	u16 word;
	u16 opcode;
	u32 mask;
	u32 option;
} fields[] = {
	{ MT_QP_MTU, MT_INIT2RTR, 0xff000000 },
	{ MT_QP_REMOTE_QPN, MT_INIT2RTR, SHCA_24_BITS },
	{ MT_QP_PATH, 0, 0xff000000, PORT },
	{ MT_QP_PATH, 0, PKEY_INDEX, PKEY },
	{ MT_QP_PATH + MT_PATH_RNR_RETRY, MT_RTR2RTS, 0xff000000, RNR_RETRY },
	{ MT_QP_PATH + MT_PATH_RNR_RETRY, MT_INIT2RTR, SHCA_24_BITS, PATH },
	{ MT_QP_PATH + MT_PATH_TIMEOUT, MT_RTR2RTS, 0xff000000, TIMEOUT },
	{ MT_QP_PATH + MT_PATH_TIMEOUT, MT_INIT2RTR, SHCA_24_BITS, PATH },
	{ MT_QP_PATH + MT_PATH_SL_CLASS_FLOW, MT_INIT2RTR, ~0U, PATH },
	{ MT_QP_PATH + MT_PATH_DGID, MT_INIT2RTR, ~0U, PATH },
	{ MT_QP_PATH + MT_PATH_DGID + 4, MT_INIT2RTR, ~0U, PATH },
	{ MT_QP_PATH + MT_PATH_DGID + 8, MT_INIT2RTR, ~0U, PATH },
	{ MT_QP_PATH + MT_PATH_DGID + 12, MT_INIT2RTR, ~0U, PATH },
	{ MT_QP_REQUESTER, MT_RTR2RTS, 7U << 16, RETRY_COUNT },
	{ MT_QP_REQUESTER, MT_RTR2RTS, LOG_DEPTH | MT_QP_READS | MT_QP_ATOMICS, REQUESTER_DEPTH },
	{ MT_QP_SEND_PSN, MT_RTR2RTS, SHCA_24_BITS },
	{ MT_QP_RESPONDER, MT_INIT2RTR, LOG_DEPTH, RESPONDER_DEPTH },
	{ MT_QP_RESPONDER, 0, MT_QP_READS, ALLOW_READS },
	{ MT_QP_RESPONDER, 0, MT_QP_WRITES, ALLOW_WRITES },
	{ MT_QP_RESPONDER, 0, MT_QP_ATOMICS, ALLOW_ATOMICS },
	{ MT_QP_RNR_TIMER_PSN, MT_INIT2RTR, 0x1f000000, RNR_TIMER },
	{ MT_QP_RNR_TIMER_PSN, MT_INIT2RTR, SHCA_24_BITS },
	{ MT_QP_QKEY, 0, ~0U, QKEY },
};

static void put_bits(u8 *word, u32 mask, u32 value)
{
	put_unaligned_be32((get_unaligned_be32(word) & ~mask) | (value & mask), word);
}

void mt_path_decode(const struct mt_card *card, const u8 *bytes, struct shca_path *path)
{
	u32 sl_class_flow = get_unaligned_be32(bytes + MT_PATH_SL_CLASS_FLOW);

	*path = (struct shca_path){
		.dlid = get_unaligned_be16(bytes + MT_PATH_DLID),
		.path_bits = bytes[MT_PATH_GRH_PATH_BITS] & ~MT_PATH_GLOBAL,
		.global = bytes[MT_PATH_GRH_PATH_BITS] & MT_PATH_GLOBAL,
		.sgid_index = bytes[MT_PATH_GID_INDEX] % SHCA_GUIDS,
		.hop_limit = bytes[MT_PATH_HOP_LIMIT],
		.sl = sl_class_flow >> 28,
		.traffic_class = sl_class_flow >> 20,
		.flow_label = sl_class_flow & MT_FLOW_LABEL,
	};
	memcpy(path->dgid.raw, bytes + MT_PATH_DGID, sizeof(path->dgid));
	memcpy(path->sgid.raw, card->node.info + SHCA_PI_GID_PREFIX, sizeof(u64));
	memcpy(path->sgid.raw + sizeof(u64), card->node.guids[path->sgid_index], sizeof(u64));
}

static u8 depth_of(u32 parameters)
{
	return BIT((parameters & LOG_DEPTH) >> MT_QP_LOG_DEPTH_SHIFT);
}

static enum mt_status decode(const struct mt_card *card, const u8 *context,
			     enum shca_qp_state state, struct shca_qp_attr *attr)
{
	u32 requester = get_unaligned_be32(context + MT_QP_REQUESTER);
	u32 responder = get_unaligned_be32(context + MT_QP_RESPONDER);
	const u8 *path = context + MT_QP_PATH;
	u8 mtu = context[MT_QP_MTU] >> 5;

	*attr = (struct shca_qp_attr){
		.dest_qpn = mt_get24(context + MT_QP_REMOTE_QPN),
		.qkey = get_unaligned_be32(context + MT_QP_QKEY),
		.access = (responder & MT_QP_READS ? SHCA_ACCESS_REMOTE_READ : 0) |
			  (responder & MT_QP_WRITES ? SHCA_ACCESS_REMOTE_WRITE : 0) |
			  (responder & MT_QP_ATOMICS ? SHCA_ACCESS_REMOTE_ATOMIC : 0),
		.sq_psn = mt_get24(context + MT_QP_SEND_PSN),
		.rq_psn = mt_get24(context + MT_QP_RNR_TIMER_PSN),
		.mtu = 128 << mtu,
		.pkey_index = mt_get24(path) & PKEY_INDEX,
		.timeout = path[MT_PATH_TIMEOUT] >> 3,
		.retry_count = requester >> 16 & 7,
		.rnr_retry = path[MT_PATH_RNR_RETRY] >> 5,
		.min_rnr_timer = context[MT_QP_RNR_TIMER_PSN] & SHCA_AETH_VALUE,
		.max_rd_atomic = requester & MT_QP_READS ? depth_of(requester) : 0,
		.max_dest_rd_atomic = depth_of(responder),
	};
	mt_path_decode(card, path, &attr->path);

	if (path[MT_PATH_PORT] != MT_PORT || attr->pkey_index >= SHCA_PKEYS ||
	    (state != SHCA_QPS_INIT && state != SHCA_QPS_ERROR && (!mtu || mtu > MT_MTU_2048)))
		return MT_BAD_PARAMETER;
	return MT_OK;
}

static enum mt_status read_service(const struct mt_card *card, struct mt_qp *qp)
{
	u32 number = qp->object.number;

	qp->hca.qpn = number;
	switch (qp->context[MT_QP_STATE_SERVICE + 1]) {
	case MT_SERVICE_RC:
		qp->hca.service = SHCA_RC;
		return MT_OK;
	case MT_SERVICE_UC:
		qp->hca.service = SHCA_UC;
		return MT_OK;
	case MT_SERVICE_UD:
		qp->hca.service = SHCA_UD;
		return MT_OK;
	case MT_SERVICE_MLX:
		qp->hca.service = SHCA_UD;
		qp->hca.qpn = number != card->special_qps[0];
		return number == card->special_qps[qp->hca.qpn] ? MT_OK : MT_BAD_PARAMETER;
	default:
		return MT_BAD_PARAMETER;
	}
}

static bool read_queue(const struct mt_card *card, const u8 *context, u32 shape, u32 start,
		       struct mt_work_queue *queue)
{
	u8 log_size = context[shape] >> 3;

	mt_work_queue_init(queue, mt_get24(context + MT_QP_PD),
			   get_unaligned_be32(context + MT_QP_WQE_LKEY),
			   mt_get24(context + MT_QP_UAR));
	if (!mt_memfree(card))
		return true;
	queue->start = get_unaligned_be32(context + start);
	queue->stride = MT_UNIT_BYTES << (context[shape] & 7);
	queue->size = BIT(log_size);
	queue->posted.limit = queue->size;
	return log_size <= MT_LOG_MAX_RING && queue->stride <= MT_MAX_WQE_BYTES;
}

static bool has_its_queues(const struct mt_card *card, const struct mt_qp *qp)
{
	return mt_table_find(card, MT_CQS, mt_get24(qp->context + MT_QP_SEND_CQ)) &&
	       mt_table_find(card, MT_CQS, mt_get24(qp->context + MT_QP_RECEIVE_CQ)) &&
	       (!qp->hca.has_srq ||
		mt_table_find(card, MT_SRQS, mt_get24(qp->context + MT_QP_SRQ)));
}

enum mt_status mt_add_qp(struct mt_card *card, struct mt_command *command)
{
	const u8 *context = command->inbox;
	struct mt_qp *qp, draft = {
		.object.number = command->modifier,
		.hca = {
			.port = &card->port,
			.pd = mt_domain(mt_get24(context + MT_QP_PD)),
			.signal_all = get_unaligned_be32(context + MT_QP_REQUESTER) & MT_QP_SIGNAL_ALL,
			.has_srq = get_unaligned_be32(context + MT_QP_SRQ) & MT_QP_HAS_SRQ,
		},
	};
	enum mt_status status;

	memcpy(draft.context, context, sizeof(draft.context));
	if (mt_table_find(card, MT_QPS, command->modifier))
		return MT_BAD_QP_STATE;
	if (read_service(card, &draft) || decode(card, context, SHCA_QPS_INIT, &draft.hca.attr) ||
	    !read_queue(card, context, MT_QP_SQ_SHAPE, MT_QP_SQ_START, &draft.sq) ||
	    !read_queue(card, context, MT_QP_RQ_SHAPE, MT_QP_RQ_START, &draft.rq))
		return MT_BAD_PARAMETER;
	if (!has_its_queues(card, &draft))
		return MT_BAD_RESOURCE;
	draft.rq.record = get_unaligned_be32(context + MT_QP_RQ_RECORD);
	/* It gets room for replies with its next transition. */
	draft.hca.attr.max_dest_rd_atomic = 0;
	status = mt_table_add(card, MT_QPS, &draft.object, sizeof(draft));
	if (status)
		return status;

	qp = mt_table_find(card, MT_QPS, command->modifier);
	qp->hca.req.oldest.wqe = &qp->oldest;
	qp->hca.req.sending.wqe = &qp->sending;
	qp->hca.resp.wqe = &qp->receiving;
	shca_qp_set_state(&qp->hca, SHCA_QPS_INIT);
	return MT_OK;
}

static const struct transition *find_transition(const struct shca_qp *hca, u16 opcode)
{
	const struct transition *transition = transitions;

	while (transition->opcode != opcode)
		transition++;
	if (transition->to == SHCA_QPS_ERROR)
		return transition;
	if (hca->state != transition->from || (opcode == MT_SQD2SQD && hca->req.draining))
		return NULL;
	return transition;
}

static bool asks_for_migration(const u8 *inbox)
{
	u32 options = get_unaligned_be32(inbox + MT_QP_OPTIONS);

	return (options & ALTERNATE_PATH) ||
	       ((options & MIGRATION) &&
		(~get_unaligned_be32(inbox + MT_QP_STATE_SERVICE) & MIGRATED));
}

static void merge(u8 *context, const u8 *inbox, const struct transition *transition)
{
	u32 options = get_unaligned_be32(inbox + MT_QP_OPTIONS) & transition->options;
	const struct field *field;

	for (field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (field->opcode == transition->opcode || (field->option & options))
			put_bits(context + field->word, field->mask,
				 get_unaligned_be32(inbox + field->word));
}

static enum mt_status set_attributes(struct shca_qp *hca, const struct shca_qp_attr *attr)
{
	struct shca_reply *replies = NULL;

	if (attr->max_dest_rd_atomic != hca->attr.max_dest_rd_atomic) {
		replies = calloc(shca_reply_slots(attr->max_dest_rd_atomic), sizeof(*replies));
		if (!replies)
			return MT_INTERNAL_ERROR;
	}
	hca->attr = *attr;
	if (replies) {
		free(hca->replies);
		hca->replies = replies;
		shca_qp_forget_replies(hca);
	}
	return MT_OK;
}

enum mt_status mt_modify_qp(struct mt_card *card, struct mt_command *command)
{
	struct mt_qp *qp = mt_table_find(card, MT_QPS, command->modifier & ~NOTIFY_DRAINED);
	const struct transition *transition = qp ? find_transition(&qp->hca, command->opcode) :
						   NULL;
	struct shca_qp_attr attr;
	u8 context[MT_QP_BYTES];
	enum mt_status status;

	if (!transition)
		return MT_BAD_QP_STATE;
	if (asks_for_migration(command->inbox))
		return MT_BAD_PARAMETER;
	memcpy(context, qp->context, sizeof(context));
	merge(context, command->inbox, transition);
	status = decode(card, context, transition->to, &attr);
	attr.notify_drained = command->modifier & NOTIFY_DRAINED;
	status = status ?: set_attributes(&qp->hca, &attr);
	if (status)
		return status;

	memcpy(qp->context, context, sizeof(context));
	/* What was posted behind a failed request must not run now. */
	if (command->opcode == MT_SQERR2RTS) {
		qp->hca.budget = INT_MAX;
		shca_qp_run(&qp->hca);
	}
	shca_qp_set_state(&qp->hca, transition->to);
	mt_qp_wake(qp);
	return MT_OK;
}

/* The card numbers its states as the verbs do, but for these. */
static u32 state_of(const struct shca_qp *hca)
{
	if (hca->state == SHCA_QPS_SQD)
		return hca->req.draining ? STATE_DRAINING : STATE_SQD;
	return hca->state == SHCA_QPS_SQE ? STATE_SQE : hca->state;
}

enum mt_status mt_query_qp(struct mt_card *card, struct mt_command *command)
{
	const struct mt_qp *qp = mt_table_find(card, MT_QPS, command->modifier);
	u8 *context = command->outbox;

	if (command->modifier > SHCA_24_BITS)
		return MT_BAD_INDEX;
	if (!qp)
		return MT_OK;
	memcpy(context, qp->context, sizeof(qp->context));
	put_bits(context + MT_QP_STATE_SERVICE, 0xf0000000, state_of(&qp->hca) << 28);
	put_bits(context + MT_QP_SEND_PSN, SHCA_24_BITS, qp->hca.req.unsent_psn);
	put_bits(context + MT_QP_RNR_TIMER_PSN, SHCA_24_BITS, qp->hca.resp.expected_psn);
	return MT_OK;
}

enum mt_status mt_remove_qp(struct mt_card *card, struct mt_command *command)
{
	struct mt_qp *qp = mt_table_find(card, MT_QPS, command->modifier);
	enum mt_status status = mt_query_qp(card, command);

	if (qp)
		mt_table_remove(card, MT_QPS, &qp->object);
	return status;
}

/* The variant is 0 for QP0 and 1 for QP1. */
enum mt_status mt_choose_special_qps(struct mt_card *card, struct mt_command *command)
{
	if (command->variant >= ARRAY_SIZE(card->special_qps))
		return MT_BAD_OPCODE;
	if (command->modifier >= card->tables[MT_QPS].size)
		return MT_BAD_INDEX;
	card->special_qps[command->variant] = command->modifier;
	return MT_OK;
}
