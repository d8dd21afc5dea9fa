// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What EQs and CQs have in common: the card fills a ring of entries, and hands each one over. */
#include "mthca/card/parts.h"

bool mt_ring_init(struct mt_ring *ring, const u8 *context, u32 pd, u32 log_most)
{
	u8 log_size = context[MT_RING_LOG_SIZE_UAR];

	if (!log_size || log_size > log_most)
		return false;
	ring->buffer = (struct mt_buffer){ pd, get_unaligned_be32(context + MT_RING_LKEY) };
	ring->start = get_unaligned_be64(context + MT_RING_START);
	ring->size = BIT(log_size);
	ring->uar = mt_get24(context + MT_RING_LOG_SIZE_UAR);
	memcpy(ring->context, context, sizeof(ring->context));
	return true;
}

/* One entry stays the card's, where the driver's searches end. */
bool mt_ring_full(const struct mt_ring *ring)
{
	return ring->producer - ring->consumer >= ring->size - 1;
}

/* The entry's last byte, which is zero, makes it the driver's. */
bool mt_ring_write(struct mt_card *card, struct mt_ring *ring, const u8 *entry)
{
	u64 address = ring->start + (u64)(ring->producer & (ring->size - 1)) * MT_ENTRY_BYTES;

	if (mt_buffer_write(card, &ring->buffer, address, entry, MT_ENTRY_BYTES))
		return false;
	ring->producer++;
	return true;
}

void mt_ring_describe(const struct mt_ring *ring, u8 *context)
{
	memcpy(context, ring->context, sizeof(ring->context));
	put_unaligned_be32(ring->consumer, context + MT_RING_CONSUMER);
	put_unaligned_be32(ring->producer, context + MT_RING_PRODUCER);
}
