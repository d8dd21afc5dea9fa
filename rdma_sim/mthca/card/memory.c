// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The guest's memory, and the memory for the card's tables: pages that the driver lends to a
 * mem-free card, called ICM, or a Tavor's own.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "mthca/card/parts.h"

#define MAPPING_BYTES	16
#define AUXILIARY_PAGES 16

/* One entry of a MAP command: a run of pages that is aligned to its size */
struct mapping {
	u64 icm_page;
	u64 address;
	u64 pages;
};

bool mt_card_add_memory(struct mt_card *card, u64 address, u64 size, u8 *bytes)
{
	struct mt_memory *piece, *unused = NULL;

	if (!size || address + size - 1 < address)
		return false;
	for (piece = card->memory; piece < card->memory + MT_MEMORY_PIECES; piece++) {
		if (!piece->size)
			unused = unused ?: piece;
		else if (address - piece->address < piece->size || piece->address - address < size)
			return false;
	}
	if (unused)
		*unused = (struct mt_memory){ address, size, bytes };
	return unused;
}

u8 *mt_card_remove_memory(struct mt_card *card, u64 first, u64 last, u64 *size)
{
	struct mt_memory *piece;

	for (piece = card->memory; piece < card->memory + MT_MEMORY_PIECES; piece++) {
		if (piece->size && piece->address >= first &&
		    piece->address + piece->size - 1 <= last) {
			*size = piece->size;
			piece->size = 0;
			return piece->bytes;
		}
	}
	return NULL;
}

u8 *mt_bus_map(const struct mt_card *card, u64 address, u32 *size)
{
	const struct mt_memory *piece;

	for (piece = card->memory; piece < card->memory + MT_MEMORY_PIECES; piece++) {
		u64 offset = address - piece->address;

		if (offset < piece->size) {
			*size = min_t(u64, *size, piece->size - offset);
			return piece->bytes + offset;
		}
	}
	return NULL;
}

u8 *mt_bus_find(const struct mt_card *card, u64 address, u32 size)
{
	u32 found = size;
	u8 *bytes = mt_bus_map(card, address, &found);

	return found == size ? bytes : NULL;
}

u8 *mt_context_find(const struct mt_card *card, u64 address, u32 size)
{
	u64 page = address >> MT_PAGE_SHIFT, offset = address % MT_PAGE_BYTES;

	if (offset + size > MT_PAGE_BYTES)
		return NULL;
	if (card->ddr)
		return address < MT_DDR_BYTES ? card->ddr + address : NULL;
	if (page >= card->icm_pages || !card->icm[page])
		return NULL;
	return mt_bus_find(card, card->icm[page] - MT_MTT_PRESENT + offset, size);
}

bool mt_record_read(const struct mt_card *card, u32 uar, u32 index, u32 *counter)
{
	u64 address = card->record_base + ((u64)uar * card->records + index) * sizeof(u64);
	const u8 *record = mt_context_find(card, address, sizeof(u64));

	if (!record || index >= card->records || address % sizeof(u64))
		return false;
	/* The driver has written the WQEs before it. */
	*counter = be32toh(__atomic_load_n((const u32 *)record, __ATOMIC_ACQUIRE));
	return true;
}

static void release_icm(struct mt_card *card)
{
	free(card->icm);
	card->icm = NULL;
	card->icm_pages = 0;
}

void mt_memory_release(struct mt_card *card)
{
	release_icm(card);
	if (card->ddr)
		munmap(card->ddr, MT_DDR_BYTES);
	card->ddr = NULL;
	card->firmware_pages = 0;
}

enum mt_status mt_enable_system(struct mt_card *card, struct mt_command *command)
{
	u8 *ddr = mmap(NULL, MT_DDR_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		       0);

	(void)command;
	if (ddr == MAP_FAILED)
		return MT_INTERNAL_ERROR;
	card->ddr = ddr;
	card->stage = MT_RUNNING;
	return MT_OK;
}

enum mt_status mt_disable_system(struct mt_card *card, struct mt_command *command)
{
	(void)command;
	mt_memory_release(card);
	card->stage = MT_OFF;
	return MT_OK;
}

enum mt_status mt_enable_attached_memory(struct mt_card *card, struct mt_command *command)
{
	(void)card;
	(void)command;
	return MT_NO_ATTACHED_MEMORY;
}

static struct mapping mapping_at(const struct mt_command *command, size_t index)
{
	const u8 *entry = command->inbox + index * MAPPING_BYTES;
	u64 address_and_size = get_unaligned_be64(entry + 8);

	return (struct mapping){
		.icm_page = get_unaligned_be64(entry) >> MT_PAGE_SHIFT,
		.address = address_and_size & -(u64)MT_PAGE_BYTES,
		.pages = BIT(address_and_size & 0x1f),
	};
}

/* The pages in a MAP command. Zero unless every one is memory. */
static u64 count_pages(const struct mt_card *card, const struct mt_command *command)
{
	u64 pages = 0;
	u32 i;

	if (command->modifier > MT_MAILBOX_BYTES / MAPPING_BYTES)
		return 0;
	for (i = 0; i < command->modifier; i++) {
		struct mapping mapping = mapping_at(command, i);
		u64 size = mapping.pages << MT_PAGE_SHIFT;

		if (size > UINT32_MAX || mapping.address % size ||
		    !mt_bus_find(card, mapping.address, size))
			return 0;
		pages += mapping.pages;
	}
	return pages;
}

/* The model's firmware has no use for these pages, or for the auxiliary ones. */
enum mt_status mt_map_firmware(struct mt_card *card, struct mt_command *command)
{
	u64 pages = count_pages(card, command);

	card->firmware_pages = min_t(u64, card->firmware_pages + pages, MT_FIRMWARE_PAGES);
	return pages ? MT_OK : MT_BAD_PARAMETER;
}

enum mt_status mt_run_firmware(struct mt_card *card, struct mt_command *command)
{
	(void)command;
	if (card->firmware_pages < MT_FIRMWARE_PAGES)
		return MT_BAD_SYSTEM_STATE;
	card->stage = MT_RUNNING;
	return MT_OK;
}

enum mt_status mt_set_icm_size(struct mt_card *card, struct mt_command *command)
{
	u64 pages = DIV_ROUND_UP(command->in, MT_PAGE_BYTES);
	u64 *icm;

	if (!command->in || command->in > MT_MAX_ICM_BYTES)
		return MT_EXCEEDS_LIMIT;
	icm = calloc(pages, sizeof(*icm));
	if (!icm)
		return MT_INTERNAL_ERROR;
	release_icm(card);
	card->icm = icm;
	card->icm_pages = pages;
	command->result = AUXILIARY_PAGES;
	return MT_OK;
}

enum mt_status mt_map_auxiliary(struct mt_card *card, struct mt_command *command)
{
	return count_pages(card, command) ? MT_OK : MT_BAD_PARAMETER;
}

enum mt_status mt_unmap_auxiliary(struct mt_card *card, struct mt_command *command)
{
	(void)command;
	release_icm(card);
	return MT_OK;
}

/* ib_mthca maps a page of a process's doorbell records again whenever it loses count of its pin. */
static void map_page(struct mt_card *card, u64 page, u64 address)
{
	u8 *remapped = card->config + MT_CONFIG_REMAPPED;

	put_unaligned_le32(get_unaligned_le32(remapped) + !!card->icm[page], remapped);
	card->icm[page] = address + MT_MTT_PRESENT;
}

enum mt_status mt_map_icm(struct mt_card *card, struct mt_command *command)
{
	struct mapping mapping;
	u64 page;
	u32 i;

	if (!count_pages(card, command))
		return MT_BAD_PARAMETER;
	for (i = 0; i < command->modifier; i++) {
		mapping = mapping_at(command, i);
		if (mapping.icm_page + mapping.pages > card->icm_pages)
			return MT_BAD_PARAMETER;
	}
	for (i = 0; i < command->modifier; i++) {
		mapping = mapping_at(command, i);
		for (page = 0; page < mapping.pages; page++)
			map_page(card, mapping.icm_page + page,
				 mapping.address + (page << MT_PAGE_SHIFT));
	}
	return MT_OK;
}

/* The driver unmaps in chunks of one size, which can run past the end. */
enum mt_status mt_unmap_icm(struct mt_card *card, struct mt_command *command)
{
	u64 first = command->in >> MT_PAGE_SHIFT;

	if (first >= card->icm_pages)
		return MT_BAD_PARAMETER;
	memset(card->icm + first, 0,
	       min_t(u64, command->modifier, card->icm_pages - first) * sizeof(*card->icm));
	return MT_OK;
}
