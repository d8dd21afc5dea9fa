// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card's life, and where each access to it goes. */
#include <stdlib.h>

#include "mthca/card/parts.h"

#define LOW_WORD 4 /* of a register of 64 bits */
/* The first byte of the error buffer is the kind of error, and zero is an internal one. */
#define INTERNAL_ERROR_WORD 0x00000001

/* The firmware versions are the last that the driver knows of. */
const struct mt_variant mt_variants[] = {
	{ "mt23108", "MT23108 InfiniHost model", 0x5a44, 0xa1, { 3, 5, 0 }, false },
	{ "mt25208", "MT25208 InfiniHost III Ex model", 0x6282, 0xa0, { 5, 3, 0 }, true },
	{ "mt25204", "MT25204 InfiniHost III Lx model", 0x6274, 0xa0, { 1, 2, 0 }, true },
	{},
};

static void power_up(struct mt_card *card)
{
	memset(&card->stage, 0, sizeof(*card) - offsetof(struct mt_card, stage));
	card->stage = MT_OFF;
	card->config[MT_CONFIG_FAULTS] &= ~MT_FAULT_CATASTROPHE;
	card->own_qp.port = &card->port;
	TAILQ_INIT(&card->ready);
	TAILQ_INIT(&card->timed);
	mt_port_init(card);
}

static void power_down(struct mt_card *card)
{
	mt_close_hca(card);
	mt_memory_release(card);
	mt_fifo_clear(&card->tunnel.loopback);
	mt_board_interrupt_line(false);
}

struct mt_card *mt_card_create(const struct mt_identity *identity)
{
	struct mt_card *card = calloc(1, sizeof(*card));

	if (!card)
		return NULL;
	card->identity = *identity;
	mt_config_init(card);
	mt_tunnel_init(&card->tunnel, identity->seed);
	power_up(card);
	return card;
}

void mt_card_destroy(struct mt_card *card)
{
	power_down(card);
	free(card);
}

void mt_card_reset(struct mt_card *card)
{
	power_down(card);
	/* Other ports must see that this is a new life of the port. */
	card->identity.seed = card->node.serial;
	power_up(card);
}

static u32 read_register(const struct mt_card *card, u64 offset)
{
	switch (offset) {
	case MT_REG_HCR ... MT_REG_HCR + MT_HCR_CONTROL:
		return get_unaligned_be32(card->hcr + (offset - MT_REG_HCR));
	case MT_REG_CAUSE + LOW_WORD:
		return card->cause;
	case MT_REG_ERROR_BUFFER:
		return mt_faulty(card, MT_FAULT_CATASTROPHE) ? INTERNAL_ERROR_WORD : 0;
	default:
		return 0;
	}
}

static void write_hcr(struct mt_card *card, u32 field, u32 value)
{
	/* The register is the firmware's until it clears the bit. */
	if (get_unaligned_be32(card->hcr + MT_HCR_CONTROL) & MT_HCR_GO)
		return;
	put_unaligned_be32(value, card->hcr + field);
	if (field == MT_HCR_CONTROL && (value & MT_HCR_GO)) {
		/* Writes arrive in batches, and a card would have heeded the doorbells by now. */
		mt_qps_run(card);
		mt_command_execute(card);
	}
}

static void write_register(struct mt_card *card, u64 offset, u32 value)
{
	switch (offset) {
	case MT_REG_HCR ... MT_REG_HCR + MT_HCR_CONTROL:
		write_hcr(card, offset - MT_REG_HCR, value);
		break;
	case MT_REG_CLEAR_CAUSE + LOW_WORD:
		card->cause &= ~value;
		break;
	case MT_REG_CLEAR_LINE + LOW_WORD:
		if (value & BIT(MT_LINE_BIT))
			mt_board_interrupt_line(false);
		break;
	case MT_REG_RESET:
		if (value & 1)
			mt_card_reset(card);
		break;
	case MT_REG_EQ_ARM + LOW_WORD:
		mt_eq_arm(card, value);
		break;
	case MT_REG_EQ_CONSUMERS ... MT_REG_EQ_CONSUMERS + (8 << MT_LOG_EQS) - 1:
		if (!(offset % 8))
			mt_eq_consumed(card, (offset - MT_REG_EQ_CONSUMERS) / 8, value);
		break;
	default:
		break;
	}
}

/* The page says who rings, and a queue heeds only its owner's page. */
static void ring(struct mt_card *card, u64 offset, const u8 *bytes)
{
	u32 high = get_unaligned_be32(bytes), low = get_unaligned_be32(bytes + 4);
	u32 uar = offset >> MT_PAGE_SHIFT;

	switch (offset % MT_PAGE_BYTES) {
	case MT_DOORBELL_SEND:
		mt_send_doorbell(card, uar, high, low);
		break;
	case MT_DOORBELL_RECEIVE:
		if (!mt_memfree(card))
			mt_receive_doorbell(card, uar, high, low);
		break;
	case MT_DOORBELL_CQ:
		mt_cq_doorbell(card, uar, high, low);
		break;
	case MT_DOORBELL_EQ:
		if (!mt_memfree(card))
			mt_eq_doorbell(card, uar, high, low);
		break;
	default:
		break;
	}
}

static bool is_register(enum mt_space space, u64 offset, u32 size)
{
	return space == MT_SPACE_REGISTERS && size == sizeof(u32) && !(offset % sizeof(u32));
}

static bool is_config(enum mt_space space, u64 offset, u32 size)
{
	return space == MT_SPACE_CONFIG && offset < MT_CONFIG_BYTES &&
	       size <= MT_CONFIG_BYTES - offset;
}

void mt_card_read(struct mt_card *card, enum mt_space space, u64 offset, u8 *bytes, u32 size)
{
	if (is_config(space, offset, size))
		memcpy(bytes, card->config + offset, size);
	else if (is_register(space, offset, size))
		put_unaligned_be32(read_register(card, offset), bytes);
	else
		memset(bytes, 0, size);
}

void mt_card_write(struct mt_card *card, enum mt_space space, u64 offset, const u8 *bytes, u32 size)
{
	if (is_config(space, offset, size))
		mt_config_write(card, offset, bytes, size);
	else if (is_register(space, offset, size))
		write_register(card, offset, get_unaligned_be32(bytes));
	else if (space == MT_SPACE_DOORBELLS && size == sizeof(u64) &&
		 offset < BIT(MT_LOG_UAR_BYTES))
		ring(card, offset, bytes);
}

u64 mt_card_run(struct mt_card *card)
{
	u64 qps, port;

	mt_tunnel_run(card);
	qps = mt_qps_run(card);
	port = mt_port_run(card);
	return card->tunnel.loopback.count ? 0 : min_t(u64, qps, port);
}
