// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The multicast group table, a hash table in the card's table memory that the driver maintains. */
#include "mthca/card/parts.h"

#define NEXT_SHIFT 6
#define GID	   16
#define MEMBERS	   32
#define IS_MEMBER  BIT(31)

static u8 *find_entry(const struct mt_card *card, u32 index)
{
	const struct mt_groups *groups = &card->groups;

	if (index >= groups->size)
		return NULL;
	return mt_context_find(card, groups->base + (u64)index * groups->entry_bytes,
			       groups->entry_bytes);
}

static u32 hash(const struct mt_card *card, const u8 *gid)
{
	return shca_host_crc32(0, gid, sizeof(struct shca_gid)) % card->groups.buckets;
}

/* The driver may have made a circle of the chain. */
static const u8 *find_group(const struct mt_card *card, const struct shca_gid *gid)
{
	const u8 *entry = card->groups.size ? find_entry(card, hash(card, gid->raw)) : NULL;
	u32 steps;

	for (steps = 0; entry && steps < card->groups.size; steps++) {
		u32 next = get_unaligned_be32(entry) >> NEXT_SHIFT;

		if (!memcmp(entry + GID, gid->raw, sizeof(gid->raw)))
			return entry;
		entry = next ? find_entry(card, next) : NULL;
	}
	return NULL;
}

void mt_group_deliver(struct mt_card *card, const struct shca_origin *origin, const u8 *bytes,
		      u32 size)
{
	const u8 *entry = find_group(card, &origin->dgid);
	u32 at;

	for (at = MEMBERS; entry && at < card->groups.entry_bytes; at += sizeof(u32)) {
		u32 member = get_unaligned_be32(entry + at);

		if (!(member & IS_MEMBER))
			return;
		/* Only VL15 may reach QP0. */
		if ((member & SHCA_24_BITS) > 1)
			mt_qp_deliver(card, member & SHCA_24_BITS, origin, bytes, size);
	}
}

enum mt_status mt_read_group(struct mt_card *card, struct mt_command *command)
{
	const u8 *entry = find_entry(card, command->modifier);

	if (!entry)
		return MT_BAD_INDEX;
	memcpy(command->outbox, entry, card->groups.entry_bytes);
	return MT_OK;
}

enum mt_status mt_write_group(struct mt_card *card, struct mt_command *command)
{
	u8 *entry = find_entry(card, command->modifier);

	if (!entry)
		return MT_BAD_INDEX;
	memcpy(entry, command->inbox, card->groups.entry_bytes);
	return MT_OK;
}

enum mt_status mt_hash_group(struct mt_card *card, struct mt_command *command)
{
	command->result = hash(card, command->inbox);
	return MT_OK;
}
