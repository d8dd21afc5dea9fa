// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the firmware says of itself and of the card, and how the driver lays out its tables. */
#include <stdlib.h>

#include "mthca/card/parts.h"

#define LOG_COMMANDS	   4
#define TAVOR_FIRMWARE	   (1U << 20) /* bytes at the end of its memory */
#define DDR_HIDDEN	   BIT(4)
#define LOG_READ_DEPTH	   7
#define LEAST_GROUP_SHIFT  6
#define MOST_RECORDS_SHIFT 16

enum capability {
	CAN_RC = BIT(0),
	CAN_UC = BIT(1),
	CAN_UD = BIT(2),
	CAN_SRQ = BIT(6),
	CAN_COUNT_BAD_PKEYS = BIT(8),
	CAN_COUNT_BAD_QKEYS = BIT(9),
	CAN_ATOMICS = BIT(18),
	CAN_CHECK_PORT = BIT(20),
	CAN_MULTICAST = BIT(21),
};

static_assert(BIT(LOG_READ_DEPTH) <= SHCA_MAX_READ_DEPTH, "the engine takes every depth");

enum mt_status mt_query_firmware(struct mt_card *card, struct mt_command *command)
{
	const u16 *version = card->identity.variant->firmware;
	u8 *out = command->outbox;

	put_unaligned_be16(version[0], out + 0x02);
	put_unaligned_be16(version[2], out + 0x04);
	put_unaligned_be16(version[1], out + 0x06);
	out[0x0f] = LOG_COMMANDS;
	put_unaligned_be64(MT_REG_ERROR_BUFFER, out + 0x30);
	put_unaligned_be32(MT_ERROR_BUFFER_WORDS, out + 0x38);
	if (mt_memfree(card)) {
		put_unaligned_be16(MT_FIRMWARE_PAGES, out);
		put_unaligned_be64(MT_REG_CLEAR_LINE, out + 0x20);
		put_unaligned_be64(MT_REG_EQ_ARM, out + 0x40);
		put_unaligned_be64(MT_REG_EQ_CONSUMERS, out + 0x48);
	} else {
		put_unaligned_be64(MT_DDR_BYTES - TAVOR_FIRMWARE, out + 0x20);
		put_unaligned_be64(MT_DDR_BYTES - 1, out + 0x28);
	}
	return MT_OK;
}

enum mt_status mt_query_ddr(struct mt_card *card, struct mt_command *command)
{
	(void)card;
	put_unaligned_be64(MT_DDR_BYTES - 1, command->outbox + 0x08);
	command->outbox[0x13] = DDR_HIDDEN;
	return MT_OK;
}

static void describe_tables(u8 *out)
{
	static const struct {
		u8 reserved, reserved_shift, most, entry_bytes;
	} places[MT_KINDS] = {
		[MT_QPS] = { 0x12, 0, 0x13, 0x82 },  [MT_SRQS] = { 0x14, 4, 0x15, 0x8c },
		[MT_CQS] = { 0x1a, 0, 0x1b, 0x8a },  [MT_EQS] = { 0x1e, 0, 0x1f, 0x88 },
		[MT_MPTS] = { 0x22, 0, 0x1d, 0x92 },
	};
	u32 kind;

	for (kind = 0; kind < MT_KINDS; kind++) {
		const struct mt_table_limits *limits = &mt_table_limits[kind];

		out[places[kind].reserved] = limits->log_reserved << places[kind].reserved_shift;
		out[places[kind].most] = limits->log_most;
		put_unaligned_be16(limits->entry_bytes, out + places[kind].entry_bytes);
	}
	put_unaligned_be16(32, out + 0x86);	     /* bytes of a QP's extended context */
	put_unaligned_be16(32, out + 0x8e);	     /* and of a UAR's scratch pad */
	put_unaligned_be16(sizeof(u64), out + 0x90); /* and of a translation */
	put_unaligned_be64(MT_MAX_ICM_BYTES, out + 0xa0);
}

/* Most sizes are given as their logarithms. */
enum mt_status mt_query_limits(struct mt_card *card, struct mt_command *command)
{
	u8 log_wqes = mt_memfree(card) ? MT_LOG_MAX_RING : MT_LOG_MAX_CHAIN;
	u8 *out = command->outbox;

	describe_tables(out);
	out[0x10] = log_wqes; /* of an SRQ */
	out[0x11] = log_wqes; /* of a QP */
	out[0x19] = MT_LOG_MAX_CQES;
	out[0x20] = 4 << 4;		  /* reserved translations */
	out[0x29] = LOG_READ_DEPTH;	  /* as a requester */
	out[0x2b] = LOG_READ_DEPTH;	  /* as a responder */
	out[0x35] = 15;			  /* the delay of an ACK */
	out[0x36] = MT_MTU_2048 << 4 | 3; /* and widths of 1X and 4X */
	out[0x37] = 4 << 4 | MT_PORT;	  /* eight lanes, and the number of ports */
	out[0x3b] = __builtin_ctz(SHCA_GUIDS);
	out[0x3f] = __builtin_ctz(SHCA_PKEYS);
	put_unaligned_be32(CAN_RC | CAN_UC | CAN_UD | CAN_SRQ | CAN_COUNT_BAD_PKEYS |
				   CAN_COUNT_BAD_QKEYS | CAN_ATOMICS | CAN_CHECK_PORT |
				   CAN_MULTICAST,
			   out + 0x44);
	out[0x48] = 1 << 4; /* reserved UARs */
	out[0x49] = MT_LOG_UAR_BYTES - 20;
	out[0x4b] = MT_PAGE_SHIFT;
	/* Scatter entries and bytes of a send, and of a receive */
	put_unaligned_be32(SHCA_MAX_SGE << 16 | MT_MAX_WQE_BYTES, out + 0x50);
	put_unaligned_be32(SHCA_MAX_SGE << 16 | MT_MAX_WQE_BYTES, out + 0x54);
	out[0x63] = MT_LOG_MAX_GROUPS;
	out[0x64] = 4 << 4; /* reserved PDs */
	out[0x65] = 24;	    /* PDs */
	return MT_OK;
}

enum mt_status mt_query_adapter(struct mt_card *card, struct mt_command *command)
{
	static const char board_id[16] = "softhca model";
	const struct mt_variant *variant = card->identity.variant;
	u8 *out = command->outbox;
	u32 i;

	put_unaligned_be32(MT_VENDOR_OUI, out);
	put_unaligned_be32(variant->device_id, out + 0x04);
	put_unaligned_be32(variant->revision, out + 0x08);
	out[0x10] = MT_LINE_BIT;
	/* Each word of the text is reversed. */
	for (i = 0; i < sizeof(board_id); i++)
		out[0xf0 + (i ^ 3)] = board_id[i];
	return MT_OK;
}

static enum mt_status open_table(struct mt_card *card, enum mt_kind kind, const u8 *layout)
{
	static const struct {
		u8 base, log_size;
	} places[MT_KINDS] = {
		[MT_QPS] = { MT_LAYOUT_QP_BASE, MT_LAYOUT_QP_BASE + 7 },
		[MT_SRQS] = { MT_LAYOUT_SRQ_BASE, MT_LAYOUT_SRQ_BASE + 7 },
		[MT_CQS] = { MT_LAYOUT_CQ_BASE, MT_LAYOUT_CQ_BASE + 7 },
		[MT_EQS] = { MT_LAYOUT_EQ_BASE, MT_LAYOUT_EQ_BASE + 7 },
		[MT_MPTS] = { MT_LAYOUT_MPT_BASE, MT_LAYOUT_LOG_MPTS },
	};
	struct mt_table *table = &card->tables[kind];
	u8 log_size = layout[places[kind].log_size];

	if (log_size > mt_table_limits[kind].log_most)
		return MT_EXCEEDS_LIMIT;
	table->slots = calloc(BIT(log_size), sizeof(struct mt_object *));
	if (!table->slots)
		return MT_INTERNAL_ERROR;
	table->size = BIT(log_size);
	table->base = get_unaligned_be64(layout + places[kind].base) & ~0xffULL;
	return MT_OK;
}

enum mt_status mt_init_hca(struct mt_card *card, struct mt_command *command)
{
	const u8 *layout = command->inbox;
	u16 log_group_bytes = get_unaligned_be16(layout + MT_LAYOUT_LOG_GROUP_BYTES);
	u16 buckets = get_unaligned_be16(layout + MT_LAYOUT_GROUP_BUCKETS);
	u8 log_record_pages = layout[MT_LAYOUT_LOG_RECORD_PAGES];
	u8 log_groups = layout[MT_LAYOUT_LOG_GROUPS];
	u32 kind;

	if (log_groups > MT_LOG_MAX_GROUPS || log_record_pages > MOST_RECORDS_SHIFT)
		return MT_EXCEEDS_LIMIT;
	if (log_group_bytes < LEAST_GROUP_SHIFT || log_group_bytes > MT_PAGE_SHIFT || !buckets ||
	    buckets > BIT(log_groups))
		return MT_BAD_PARAMETER;
	for (kind = 0; kind < MT_KINDS; kind++) {
		enum mt_status status = open_table(card, kind, layout);

		if (status) {
			mt_tables_release(card);
			return status;
		}
	}

	card->groups = (struct mt_groups){
		.base = get_unaligned_be64(layout + MT_LAYOUT_GROUP_BASE),
		.size = BIT(log_groups),
		.entry_bytes = BIT(log_group_bytes),
		.buckets = buckets,
	};
	card->record_base = get_unaligned_be64(layout + MT_LAYOUT_RECORD_BASE);
	card->records = (MT_PAGE_BYTES / sizeof(u64)) << log_record_pages;
	card->stage = MT_OPEN;
	return MT_OK;
}

void mt_close_hca(struct mt_card *card)
{
	mt_tables_release(card);
	memset(card->special_qps, 0, sizeof(card->special_qps));
	card->groups = (struct mt_groups){};
	card->port_open = false;
	mt_port_update(card);
}
