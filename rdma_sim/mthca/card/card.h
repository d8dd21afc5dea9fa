/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An InfiniHost card, as the program around it drives it. The card translates its own formats for
 * the engine and does no I/O. It trusts nothing in its registers, its guest's memory or its frames.
 */
#ifndef MT_CARD_H
#define MT_CARD_H

#include "hca/subnet/switch.h"

struct mt_card;

struct mt_variant {
	const char *name;
	const char *description;
	u16 device_id;
	u8 revision;
	u16 firmware[3];
	bool memfree; /* its tables are in the guest's memory, and its queues are rings */
};

/* Ends with an entry that has no name. */
extern const struct mt_variant mt_variants[];

enum mt_space {
	MT_SPACE_CONFIG,
	MT_SPACE_REGISTERS,
	MT_SPACE_DOORBELLS,
};

#define MT_CONFIG_BYTES 256
/* What real cards lack: the text "shca", and then a byte with a bit for each fault */
#define MT_CONFIG_SIGNATURE 0xec
#define MT_CONFIG_FAULTS    0xf0
/* And a count of the pages of ICM that were mapped again while they were mapped */
#define MT_CONFIG_REMAPPED 0xf4

enum mt_fault {
	MT_FAULT_COMPLETION_INTERRUPTS = BIT(0), /* are lost */
	MT_FAULT_INTERRUPTS = BIT(1),
	MT_FAULT_COMMAND = BIT(2),     /* the next one is swallowed, which clears the bit */
	MT_FAULT_CATASTROPHE = BIT(3), /* a reset clears the bit */
	MT_FAULT_LINK = BIT(4),
	MT_FAULT_PACKETS = BIT(5), /* none for a QP arrives */
};

struct mt_identity {
	const struct mt_variant *variant;
	u64 guid;
	struct shca_endpoint endpoint;
	u32 fabric;
	u32 seed; /* differs each time that a card with this GUID is made */
};

/* NULL without memory */
struct mt_card *mt_card_create(const struct mt_identity *identity);
void mt_card_destroy(struct mt_card *card);
void mt_card_reset(struct mt_card *card);

/* Offers the card memory at a bus address. False if it overlaps, or there are too many pieces. */
bool mt_card_add_memory(struct mt_card *card, u64 address, u64 size, u8 *bytes);
/* Takes back one piece that lies within these addresses, and gives its size. NULL if none does. */
u8 *mt_card_remove_memory(struct mt_card *card, u64 first, u64 last, u64 *size);

/* An access to nothing reads as zeroes and writes nothing. */
void mt_card_read(struct mt_card *card, enum mt_space space, u64 offset, u8 *bytes, u32 size);
void mt_card_write(struct mt_card *card, enum mt_space space, u64 offset, const u8 *bytes,
		   u32 size);
/* Takes the payload of a UDP datagram for the tunnel. */
void mt_card_receive(struct mt_card *card, const u8 *datagram, u32 size);

#define MT_NEVER UINT64_MAX

/* Does a share of its work. Call it after anything else, and by the time that it returns. */
u64 mt_card_run(struct mt_card *card);

#endif
