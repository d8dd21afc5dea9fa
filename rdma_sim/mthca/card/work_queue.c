// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What send and receive queues have in common: chains of WQEs in the guest's memory. */
#include "mthca/card/parts.h"

static_assert(MT_MAX_WQE_BYTES / MT_UNIT_BYTES <= SHCA_MAX_SGE, "any WQE's entries fit");
static_assert(MT_MAX_WQE_BYTES <= SHCA_MAX_INLINE, "any WQE's inline data fits");

void mt_work_queue_init(struct mt_work_queue *queue, u32 pd, u32 lkey, u32 uar)
{
	*queue = (struct mt_work_queue){
		.buffer = { pd, lkey },
		.uar = uar,
		.posted = { sizeof(struct mt_link), BIT(MT_LOG_MAX_CHAIN) },
	};
}

static bool follow(struct mt_card *card, const struct mt_work_queue *queue, struct mt_link *link)
{
	u8 wqe[MT_WQE_FLAGS];
	u32 next, flags;

	if (mt_buffer_read(card, &queue->buffer, link->address, wqe, sizeof(wqe)))
		return false;
	next = get_unaligned_be32(wqe + MT_WQE_NEXT);
	flags = get_unaligned_be32(wqe + MT_WQE_NEXT_SIZE);
	*link = (struct mt_link){
		.address = next & MT_NEXT_ADDRESS,
		.opcode = next & MT_NEXT_OPCODE,
		.units = flags & MT_NEXT_UNITS,
		.fence = flags & MT_NEXT_FENCE,
		.follows = (flags & MT_NEXT_UNITS) && !(flags & MT_NEXT_HAS_DOORBELL),
	};
	return true;
}

/* A chain that runs in a circle ends at the queue's limit. */
bool mt_work_queue_post(struct mt_card *card, struct mt_work_queue *queue, struct mt_link first,
			u32 count)
{
	struct mt_link link = first;
	u32 posted = 0;

	do {
		struct mt_link *slot = mt_fifo_add(&queue->posted);

		if (!slot)
			return false;
		*slot = link;
		if (++posted == count)
			break;
		if (!follow(card, queue, &link))
			return false;
	} while (count || link.follows);
	return true;
}

u32 mt_work_queue_waiting(const struct mt_card *card, const struct mt_work_queue *queue)
{
	u32 counter;
	u16 waiting;

	if (!mt_memfree(card))
		return queue->posted.count;
	if (!mt_record_read(card, queue->uar, queue->record, &counter))
		return 0;
	waiting = counter - queue->done;
	return waiting <= queue->size ? waiting : 0;
}

struct mt_link mt_work_queue_take(struct mt_work_queue *queue)
{
	struct mt_link link = *(struct mt_link *)mt_fifo_at(&queue->posted, 0);

	mt_fifo_drop(&queue->posted);
	queue->done++;
	return link;
}

enum shca_counter mt_work_queue_fetch(struct mt_card *card, const struct mt_work_queue *queue,
				      const struct mt_link *link, u8 *bytes)
{
	u32 size = link->units * MT_UNIT_BYTES;

	if (!size || size > MT_MAX_WQE_BYTES)
		return SHCA_WQE_MALFORMED;
	return mt_buffer_read(card, &queue->buffer, link->address, bytes, size);
}

struct shca_sge mt_data_entry(const u8 *unit)
{
	return (struct shca_sge){
		.length = get_unaligned_be32(unit),
		.lkey = get_unaligned_be32(unit + 4),
		.addr = get_unaligned_be64(unit + 8),
	};
}
