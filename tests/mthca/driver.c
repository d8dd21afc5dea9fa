// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The board that the card sits on, and access to its registers. */
#include "driver.h"

#include <stdlib.h>

#include "mthca/card/board.h"

/* A request can name 2 GiB, which no test waits for. */
#define MOST_RUNS 20

struct driver driver;

u64 mt_board_now(void)
{
	return driver.now;
}

void mt_board_message_interrupt(u32 vector)
{
	assert(vector < MT_MSIX_VECTORS);
	driver.interrupts++;
}

void mt_board_interrupt_line(bool asserted)
{
	driver.interrupts += asserted;
}

bool mt_board_ready(const u8 *to)
{
	return to;
}

void mt_board_send(const u8 *to, const struct shca_tunnel_header *header, const u8 *piece)
{
	u8 datagram[MT_PIECE_BYTES];

	(void)to;
	memcpy(datagram, piece, shca_piece_bytes(header));
}

void driver_start(u32 variant)
{
	const struct mt_identity identity = { .variant = &mt_variants[variant], .guid = 1 };

	memset(&driver, 0, sizeof(driver));
	driver.now = MS;
	driver.memfree = identity.variant->memfree;
	driver.memory = calloc(1, MEMORY_END - MEMORY);
	driver.card = mt_card_create(&identity);
	assert(driver.memory && driver.card);
	mt_card_add_memory(driver.card, MEMORY, MEMORY_END - MEMORY, driver.memory);
}

void driver_stop(void)
{
	mt_card_destroy(driver.card);
	free(driver.memory);
}

void driver_run(u64 ns)
{
	u64 end = driver.now + ns;
	int runs;

	for (runs = 0; runs < MOST_RUNS; runs++) {
		u64 due = mt_card_run(driver.card);

		if (due > end)
			break;
		driver.now = max_t(u64, driver.now, due);
	}
	driver.now = end;
}

void driver_write(u32 offset, u32 value)
{
	u32 word = htobe32(value);

	mt_card_write(driver.card, MT_SPACE_REGISTERS, offset, (u8 *)&word, sizeof(word));
}

u32 driver_read(u32 offset)
{
	u32 word;

	mt_card_read(driver.card, MT_SPACE_REGISTERS, offset, (u8 *)&word, sizeof(word));
	return be32toh(word);
}

void driver_ring(u32 uar, enum mt_doorbell doorbell, u32 high, u32 low)
{
	u64 words = htobe64((u64)high << 32 | low);

	mt_card_write(driver.card, MT_SPACE_DOORBELLS, (u64)uar * MT_PAGE_BYTES + doorbell,
		      (u8 *)&words, sizeof(words));
}

enum mt_status driver_execute(const struct command *command)
{
	const u32 words[] = {
		command->in >> 32,
		command->in,
		command->modifier,
		command->out >> 32,
		command->out,
		0,
		MT_HCR_GO | (command->variant & 0xf) << MT_HCR_MODIFIER_SHIFT |
			(command->opcode & 0xfff),
	};
	u32 i;

	memcpy(at(INBOX), command->inbox, sizeof(command->inbox));
	for (i = 0; i < ARRAY_SIZE(words); i++)
		driver_write(MT_REG_HCR + i * sizeof(u32), words[i]);
	return driver_read(MT_REG_HCR + MT_HCR_CONTROL) >> 24;
}

struct command driver_recall(u16 opcode)
{
	u32 i;

	for (i = 0; i < driver.logged; i++)
		if (driver.log[i].opcode == opcode)
			return driver.log[i];
	return (struct command){ .opcode = opcode, .in = INBOX, .out = OUTBOX };
}
