/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A queue of items of one size, which takes memory only as it fills. */
#ifndef MT_FIFO_H
#define MT_FIFO_H

#include "hca/types.h"

struct mt_fifo {
	u32 item_bytes;
	u32 limit;
	u32 count;
	u32 first;
	u32 room; /* zero or a power of two */
	u8 *items;
};

/* The item that has @place others before it. It may move when another is added. */
static inline void *mt_fifo_at(const struct mt_fifo *fifo, u32 place)
{
	return fifo->items + (size_t)((fifo->first + place) & (fifo->room - 1)) * fifo->item_bytes;
}

static inline void mt_fifo_drop(struct mt_fifo *fifo)
{
	fifo->first++;
	fifo->count--;
}

/* Room for a new last item. NULL at the limit, or without memory. */
void *mt_fifo_add(struct mt_fifo *fifo);
void mt_fifo_clear(struct mt_fifo *fifo);

#endif
