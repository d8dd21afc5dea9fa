// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mthca/card/fifo.h"

#include <stdlib.h>

#define FIRST_ROOM 16

static bool grow(struct mt_fifo *fifo)
{
	u32 i, room = fifo->room ? 2 * fifo->room : FIRST_ROOM;
	u8 *items = reallocarray(NULL, room, fifo->item_bytes);

	if (!items)
		return false;
	for (i = 0; i < fifo->count; i++)
		memcpy(items + (size_t)i * fifo->item_bytes, mt_fifo_at(fifo, i), fifo->item_bytes);
	free(fifo->items);
	fifo->items = items;
	fifo->room = room;
	fifo->first = 0;
	return true;
}

void *mt_fifo_add(struct mt_fifo *fifo)
{
	if (fifo->count == fifo->limit || (fifo->count == fifo->room && !grow(fifo)))
		return NULL;
	return mt_fifo_at(fifo, fifo->count++);
}

void mt_fifo_clear(struct mt_fifo *fifo)
{
	free(fifo->items);
	*fifo = (struct mt_fifo){ .item_bytes = fifo->item_bytes, .limit = fifo->limit };
}
