// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. */
#include "mthca/card/parts.h"

#define RESIZE 1 /* the only variant of its command */

enum failure {
	OVERRUN = 1,
	ACCESS_VIOLATION = 2,
};

enum request {
	TAVOR_CONSUMED = 1,
	MEMFREE_ARM_SOLICITED = 1,
	ARM = 2,
	TAVOR_ARM_SOLICITED = 3,
};

struct cq {
	struct mt_object object;
	struct mt_ring ring;
	/* The producer's index after the last event, and after the last solicited entry */
	u32 notified;
	u32 solicited;
	bool wants_any;
	bool wants_solicited;
	bool failed;
};

static void notify(struct mt_card *card, struct cq *cq)
{
	u8 eqe[MT_ENTRY_BYTES] = { [MT_EQE_TYPE] = MT_EVENT_COMPLETION };

	cq->wants_any = false;
	cq->wants_solicited = false;
	cq->notified = cq->ring.producer;
	put_unaligned_be32(cq->object.number, eqe + MT_EQE_NUMBER);
	mt_eq_post(card, mt_get24(cq->ring.context + MT_CQ_EQ), eqe);
}

static bool fail(struct mt_card *card, struct cq *cq, enum failure failure)
{
	u8 eqe[MT_ENTRY_BYTES] = { [MT_EQE_TYPE] = MT_EVENT_CQ_ERROR, [MT_EQE_STATUS] = failure };

	cq->failed = true;
	put_unaligned_be32(cq->object.number, eqe + MT_EQE_NUMBER);
	mt_event_post(card, eqe);
	return false;
}

static bool refresh_consumer(const struct mt_card *card, struct cq *cq)
{
	u32 record = get_unaligned_be32(cq->ring.context + MT_CQ_CONSUMER_RECORD);

	return !mt_memfree(card) || mt_record_read(card, cq->ring.uar, record, &cq->ring.consumer);
}

bool mt_cq_post(struct mt_card *card, u32 cqn, const u8 *cqe, bool solicited)
{
	struct cq *cq = mt_table_find(card, MT_CQS, cqn);

	if (!cq || cq->failed)
		return false;
	if (!refresh_consumer(card, cq))
		return fail(card, cq, ACCESS_VIOLATION);
	if (mt_ring_full(&cq->ring))
		return fail(card, cq, OVERRUN);
	if (!mt_ring_write(card, &cq->ring, cqe))
		return fail(card, cq, ACCESS_VIOLATION);

	if (solicited)
		cq->solicited = cq->ring.producer;
	if (cq->wants_any || (solicited && cq->wants_solicited))
		notify(card, cq);
	return true;
}

/*
 * Entries can overtake the doorbell, so one that was neither polled nor notified fires the CQ at
 * once. Ages count back from the producer, since an index can stand still for any time.
 */
static void arm(struct mt_card *card, struct cq *cq, u32 consumer, bool solicited_only)
{
	u32 producer = cq->ring.producer;
	u32 unseen = min_t(u32, producer - consumer, producer - cq->notified);

	if (unseen > (solicited_only ? producer - cq->solicited : 0))
		notify(card, cq);
	else if (solicited_only)
		cq->wants_solicited = true;
	else
		cq->wants_any = true;
}

void mt_cq_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low)
{
	struct cq *cq = mt_table_find(card, MT_CQS, high & SHCA_24_BITS);
	u32 request = high >> 24 & 0xf;

	if (!cq || cq->ring.uar != uar)
		return;
	if (mt_memfree(card)) {
		if (request == ARM || request == MEMFREE_ARM_SOLICITED)
			arm(card, cq, low, request != ARM);
	} else if (request == ARM || request == TAVOR_ARM_SOLICITED) {
		arm(card, cq, cq->ring.consumer, request != ARM);
	} else if (request == TAVOR_CONSUMED) {
		cq->ring.consumer += low + 1;
	}
}

enum mt_status mt_add_cq(struct mt_card *card, struct mt_command *command)
{
	struct cq cq = { .object.number = command->modifier };
	const u8 *context = command->inbox;

	if (!mt_ring_init(&cq.ring, context, mt_get24(context + MT_CQ_PD), MT_LOG_MAX_CQES))
		return MT_BAD_PARAMETER;
	if (!mt_table_find(card, MT_EQS, mt_get24(context + MT_CQ_EQ)))
		return MT_BAD_RESOURCE;
	return mt_table_add(card, MT_CQS, &cq.object, sizeof(cq));
}

enum mt_status mt_remove_cq(struct mt_card *card, struct mt_command *command)
{
	struct cq *cq = mt_table_find(card, MT_CQS, command->modifier);

	if (!cq)
		return MT_BAD_RESOURCE_STATE;
	mt_ring_describe(&cq->ring, command->outbox);
	mt_table_remove(card, MT_CQS, &cq->object);
	return MT_OK;
}

/* A Tavor goes on at its place in the old ring, and the driver copies old entries to suit. */
static void forget_laps(struct cq *cq)
{
	u32 laps = cq->ring.producer & -cq->ring.size;

	cq->ring.producer -= laps;
	cq->ring.consumer -= laps;
	cq->notified -= laps;
	cq->solicited -= laps;
}

enum mt_status mt_resize_cq(struct mt_card *card, struct mt_command *command)
{
	struct cq *cq = mt_table_find(card, MT_CQS, command->modifier);
	struct mt_ring wanted;

	if (command->variant != RESIZE)
		return MT_BAD_OPCODE;
	if (!cq || cq->failed || !refresh_consumer(card, cq))
		return MT_BAD_RESOURCE_STATE;
	if (!mt_ring_init(&wanted, command->inbox, cq->ring.buffer.pd, MT_LOG_MAX_CQES))
		return MT_BAD_PARAMETER;
	if (cq->ring.producer - cq->ring.consumer >= wanted.size)
		return MT_BAD_SIZE;

	if (!mt_memfree(card))
		forget_laps(cq);
	cq->ring.buffer = wanted.buffer;
	cq->ring.start = wanted.start;
	cq->ring.size = wanted.size;
	return MT_OK;
}
