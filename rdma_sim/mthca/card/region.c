// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: the protection table (MPT) and its translations (MTT). The engine checks keys. */
#include "mthca/card/parts.h"

#define MOST_PAGE_SHIFT	   31
#define TRANSLATIONS_START 16 /* in the mailbox of WRITE_MTT */

struct region {
	struct mt_object object;
	struct shca_key key;
	u64 translations;
	u8 page_shift; /* zero if addresses are the bus's */
	u8 entry[MT_MPT_BYTES];
};

/* The engine tells protection domains apart by address. */
const void *mt_domain(u32 pd)
{
	static char domains[SHCA_24_BITS + 1];

	return &domains[pd & SHCA_24_BITS];
}

/* An entry has its index in the low bits of its key. A mem-free card's users rotate theirs. */
static u32 index_of(const struct mt_card *card, u32 value)
{
	return (mt_memfree(card) ? value >> 8 : value) & (card->tables[MT_MPTS].size - 1);
}

static u32 access_of(u32 flags)
{
	return (flags & MT_MPT_LOCAL_WRITE ? SHCA_ACCESS_LOCAL_WRITE : 0) |
	       (flags & MT_MPT_REMOTE_READ ? SHCA_ACCESS_REMOTE_READ : 0) |
	       (flags & MT_MPT_REMOTE_WRITE ? SHCA_ACCESS_REMOTE_WRITE : 0) |
	       (flags & MT_MPT_ATOMIC ? SHCA_ACCESS_REMOTE_ATOMIC : 0);
}

enum mt_status mt_add_region(struct mt_card *card, struct mt_command *command)
{
	const u8 *entry = command->inbox;
	u32 flags = get_unaligned_be32(entry + MT_MPT_FLAGS);
	u32 log_pages = get_unaligned_be32(entry + MT_MPT_LOG_PAGES);
	u32 key = get_unaligned_be32(entry + MT_MPT_KEY);
	struct region region = {
		.object.number = command->modifier,
		.key = {
			.type = SHCA_KEY_REGION,
			.state = SHCA_KEY_VALID,
			.pd = mt_domain(mt_get24(entry + MT_MPT_PD)),
			.value = mt_memfree(card) ? key << 8 | key >> 24 : key,
			.access = access_of(flags),
			.iova = get_unaligned_be64(entry + MT_MPT_START),
			.length = get_unaligned_be64(entry + MT_MPT_LENGTH),
		},
		.translations = get_unaligned_be64(entry + MT_MPT_MTT),
		.page_shift = flags & MT_MPT_PHYSICAL ? 0 : MT_PAGE_SHIFT + log_pages,
	};

	if (!(flags & MT_MPT_REGION) || log_pages > MOST_PAGE_SHIFT - MT_PAGE_SHIFT ||
	    region.translations % sizeof(u64))
		return MT_BAD_PARAMETER;
	if (index_of(card, region.key.value) != command->modifier)
		return MT_BAD_INDEX;
	memcpy(region.entry, entry, sizeof(region.entry));
	return mt_table_add(card, MT_MPTS, &region.object, sizeof(region));
}

enum mt_status mt_remove_region(struct mt_card *card, struct mt_command *command)
{
	struct region *region = mt_table_find(card, MT_MPTS, command->modifier);

	if (!region)
		return MT_BAD_RESOURCE_STATE;
	memcpy(command->outbox, region->entry, sizeof(region->entry));
	mt_table_remove(card, MT_MPTS, &region->object);
	return MT_OK;
}

static u8 *find_translation(const struct mt_card *card, u64 first, u64 index)
{
	return mt_context_find(card, first + index * sizeof(u64), sizeof(u64));
}

enum mt_status mt_write_translations(struct mt_card *card, struct mt_command *command)
{
	u64 first = get_unaligned_be64(command->inbox);
	u32 i;

	if (command->modifier > (MT_MAILBOX_BYTES - TRANSLATIONS_START) / sizeof(u64) ||
	    first % sizeof(u64))
		return MT_BAD_PARAMETER;
	for (i = 0; i < command->modifier; i++)
		if (!find_translation(card, first, i))
			return MT_BAD_INDEX;
	for (i = 0; i < command->modifier; i++)
		memcpy(find_translation(card, first, i),
		       command->inbox + TRANSLATIONS_START + i * sizeof(u64), sizeof(u64));
	return MT_OK;
}

struct shca_key *shca_host_key_find(struct shca_port *port, u32 value)
{
	const struct mt_card *card = mt_card_of(port);
	struct region *region = mt_table_find(card, MT_MPTS, index_of(card, value));

	return region ? &region->key : NULL;
}

enum shca_mapping shca_host_key_map(struct shca_qp *qp, struct shca_key *region, u64 offset,
				    bool write __attribute__((unused)), u32 *size, u8 **bytes)
{
	const struct region *own = container_of(region, struct region, key);
	const struct mt_card *card = mt_card_of(qp->port);
	u64 address = region->iova + offset;

	if (own->page_shift) {
		u64 page_bytes = BIT(own->page_shift), within = address % page_bytes;
		u64 index = (address >> own->page_shift) - (region->iova >> own->page_shift);
		const u8 *translation = find_translation(card, own->translations, index);
		u64 page = translation ? get_unaligned_be64(translation) : 0;

		if (!(page & MT_MTT_PRESENT))
			return SHCA_UNMAPPABLE;
		address = (page & -(u64)MT_PAGE_BYTES) + within;
		*size = min_t(u64, *size, page_bytes - within);
	}
	*bytes = mt_bus_map(card, address, size);
	return *bytes ? SHCA_MAPPED : SHCA_UNMAPPABLE;
}

static struct shca_claim claim_of(const struct mt_buffer *buffer, u64 address, u32 size, u32 access)
{
	return (struct shca_claim){ mt_domain(buffer->pd), address, size, buffer->lkey, access };
}

enum shca_counter mt_buffer_read(struct mt_card *card, const struct mt_buffer *buffer, u64 address,
				 u8 *to, u32 size)
{
	const struct shca_claim claim = claim_of(buffer, address, size, 0);

	return shca_memory_read(&card->own_qp, &claim, to);
}

enum shca_counter mt_buffer_write(struct mt_card *card, const struct mt_buffer *buffer, u64 address,
				  const u8 *from, u32 size)
{
	const struct shca_claim claim = claim_of(buffer, address, size, SHCA_ACCESS_LOCAL_WRITE);

	return shca_memory_write(&card->own_qp, &claim, from);
}
