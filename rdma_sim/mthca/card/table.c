// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The objects that the driver has handed to the card. Each needs its place in the card's table
 * memory, but is kept here, where the guest cannot change it.
 */
#include <stdlib.h>

#include "mthca/card/parts.h"

const struct mt_table_limits mt_table_limits[MT_KINDS] = {
	[MT_QPS] = { 20, 10, 256 },
	[MT_SRQS] = { 10, 4, 32 },
	[MT_CQS] = { 20, 7, MT_RING_CONTEXT_BYTES },
	[MT_EQS] = { MT_LOG_EQS, 0, MT_RING_CONTEXT_BYTES },
	[MT_MPTS] = { 20, 4, MT_MPT_BYTES },
};

static struct mt_object **slot_of(const struct mt_table *table, u32 number)
{
	return &table->slots[number & (table->size - 1)];
}

enum mt_status mt_table_add(struct mt_card *card, enum mt_kind kind, const struct mt_object *object,
			    size_t size)
{
	const struct mt_table_limits *limits = &mt_table_limits[kind];
	const struct mt_table *table = &card->tables[kind];
	struct mt_object **slot = slot_of(table, object->number);
	u64 index = slot - table->slots;

	/* The driver varies the bits above the index, so that a number is not soon used again. */
	if (object->number > (kind == MT_QPS || kind == MT_CQS ? SHCA_24_BITS : table->size - 1))
		return MT_BAD_INDEX;
	if (index < BIT(limits->log_reserved) ||
	    !mt_context_find(card, table->base + index * limits->entry_bytes, limits->entry_bytes))
		return MT_BAD_RESOURCE;
	if (*slot)
		return MT_BAD_RESOURCE_STATE;
	*slot = malloc(size);
	if (!*slot)
		return MT_INTERNAL_ERROR;
	memcpy(*slot, object, size);
	return MT_OK;
}

void *mt_table_find(const struct mt_card *card, enum mt_kind kind, u32 number)
{
	const struct mt_table *table = &card->tables[kind];
	struct mt_object *object = table->size ? *slot_of(table, number) : NULL;

	return object && object->number == number ? object : NULL;
}

void mt_table_remove(struct mt_card *card, enum mt_kind kind, struct mt_object *object)
{
	if (kind == MT_QPS)
		mt_qp_release(card, object);
	else if (kind == MT_SRQS)
		mt_srq_release(object);
	else if (kind == MT_EQS)
		mt_eq_release(card, object);
	*slot_of(&card->tables[kind], object->number) = NULL;
	free(object);
}

void mt_tables_release(struct mt_card *card)
{
	u32 kind, i;

	for (kind = 0; kind < MT_KINDS; kind++) {
		struct mt_table *table = &card->tables[kind];

		for (i = 0; i < table->size; i++)
			if (table->slots[i])
				mt_table_remove(card, kind, table->slots[i]);
		free(table->slots);
		*table = (struct mt_table){};
	}
}
