// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues, and the interrupts that they raise. */
#include "mthca/card/parts.h"

#define LOG_MAX_EQES 22
#define MAX_BACKLOG  (1U << 20)
#define UNMAP	     BIT(31)

enum tavor_request {
	ARM = 2,
	SET_CONSUMER = 4,
};

struct eq {
	struct mt_object object;
	struct mt_ring ring;
	/* An emulated CPU is far slower than the card, so events wait here and do not overrun. */
	struct mt_fifo backlog;
	bool armed;
};

static bool interrupt_is_lost(const struct mt_card *card, const struct eq *eq)
{
	bool for_completions = !card->event_masks[eq->object.number];

	return mt_faulty(card, MT_FAULT_INTERRUPTS) ||
	       (for_completions && mt_faulty(card, MT_FAULT_COMPLETION_INTERRUPTS));
}

static void interrupt(struct mt_card *card, struct eq *eq)
{
	u8 target = eq->ring.context[MT_EQ_INTERRUPT];

	if (!eq->armed || eq->ring.producer == eq->ring.consumer || interrupt_is_lost(card, eq))
		return;
	eq->armed = false;
	if (target >= MT_EQ_FIRST_MSIX) {
		mt_board_message_interrupt(target - MT_EQ_FIRST_MSIX);
	} else {
		card->cause |= BIT(eq->object.number);
		mt_board_interrupt_line(true);
	}
}

/* An entry that cannot be written is lost: there is nowhere to report that. */
static void advance(struct mt_card *card, struct eq *eq)
{
	for (; eq->backlog.count && !mt_ring_full(&eq->ring); mt_fifo_drop(&eq->backlog))
		mt_ring_write(card, &eq->ring, mt_fifo_at(&eq->backlog, 0));
	interrupt(card, eq);
}

void mt_eq_post(struct mt_card *card, u32 eqn, const u8 *eqe)
{
	struct eq *eq = mt_table_find(card, MT_EQS, eqn);
	u8 *entry = eq ? mt_fifo_add(&eq->backlog) : NULL;

	if (entry) {
		memcpy(entry, eqe, MT_ENTRY_BYTES);
		advance(card, eq);
	}
}

void mt_event_post(struct mt_card *card, const u8 *eqe)
{
	u32 eqn;

	for (eqn = 0; eqn < ARRAY_SIZE(card->event_masks); eqn++)
		if (card->event_masks[eqn] & BIT(eqe[MT_EQE_TYPE]))
			mt_eq_post(card, eqn, eqe);
}

void mt_event_raise(struct mt_card *card, enum mt_event type, u32 number)
{
	u8 eqe[MT_ENTRY_BYTES] = { [MT_EQE_TYPE] = type };

	put_unaligned_be32(number, eqe + MT_EQE_NUMBER);
	mt_event_post(card, eqe);
}

static void rouse(struct mt_card *card, u32 mask, bool arm)
{
	for (; mask; mask &= mask - 1) {
		struct eq *eq = mt_table_find(card, MT_EQS, __builtin_ctz(mask));

		if (eq) {
			eq->armed |= arm;
			interrupt(card, eq);
		}
	}
}

void mt_eq_arm(struct mt_card *card, u32 mask)
{
	rouse(card, mask, true);
}

void mt_eq_retry(struct mt_card *card)
{
	rouse(card, ~0U, false);
}

/* A Tavor is told only the index within the ring. */
void mt_eq_consumed(struct mt_card *card, u32 eqn, u32 consumer)
{
	struct eq *eq = mt_table_find(card, MT_EQS, eqn);
	struct mt_ring *ring;

	if (!eq)
		return;
	ring = &eq->ring;
	ring->consumer = ring->producer - ((ring->producer - consumer) & (ring->size - 1));
	advance(card, eq);
}

/* The request to disarm a CQ needs no answer, since a CQ disarms itself as it fires. */
void mt_eq_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low)
{
	u32 eqn = high & SHCA_24_BITS;
	const struct eq *eq = mt_table_find(card, MT_EQS, eqn);

	if (!eq || eq->ring.uar != uar)
		return;
	if (high >> 24 == ARM)
		mt_eq_arm(card, BIT(eqn));
	else if (high >> 24 == SET_CONSUMER)
		mt_eq_consumed(card, eqn, low);
}

enum mt_status mt_add_eq(struct mt_card *card, struct mt_command *command)
{
	const u8 *context = command->inbox;
	u32 pd = mt_get24(context + (mt_memfree(card) ? MT_EQ_MEMFREE_PD : MT_EQ_TAVOR_PD));
	struct eq eq = {
		.object.number = command->modifier,
		.backlog = { MT_ENTRY_BYTES, MAX_BACKLOG },
		.armed = get_unaligned_be32(context + MT_RING_FLAGS) & MT_EQ_ARMED,
	};

	if (!mt_ring_init(&eq.ring, context, pd, LOG_MAX_EQES) ||
	    context[MT_EQ_INTERRUPT] >= MT_EQ_FIRST_MSIX + MT_MSIX_VECTORS)
		return MT_BAD_PARAMETER;
	return mt_table_add(card, MT_EQS, &eq.object, sizeof(eq));
}

void mt_eq_release(struct mt_card *card, struct mt_object *object)
{
	mt_fifo_clear(&container_of(object, struct eq, object)->backlog);
	card->event_masks[object->number] = 0;
	card->cause &= ~BIT(object->number);
	/* Nobody is left to clear the line, which other devices share. */
	if (!card->cause)
		mt_board_interrupt_line(false);
}

enum mt_status mt_remove_eq(struct mt_card *card, struct mt_command *command)
{
	struct eq *eq = mt_table_find(card, MT_EQS, command->modifier);

	if (!eq)
		return MT_BAD_RESOURCE_STATE;
	mt_ring_describe(&eq->ring, command->outbox);
	mt_table_remove(card, MT_EQS, &eq->object);
	return MT_OK;
}

enum mt_status mt_map_events(struct mt_card *card, struct mt_command *command)
{
	u32 eqn = command->modifier & ~UNMAP;

	if (!mt_table_find(card, MT_EQS, eqn))
		return MT_BAD_RESOURCE_STATE;
	if (command->modifier & UNMAP)
		card->event_masks[eqn] &= ~command->in;
	else
		card->event_masks[eqn] |= command->in;
	return MT_OK;
}
