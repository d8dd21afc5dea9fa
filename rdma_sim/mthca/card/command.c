// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware's command interface. A command is over before the next access to the card. */
#include "mthca/card/parts.h"

#define OPCODE_MASK 0xfff
#define NO_OUTBOX   1 /* a variant of the commands that destroy */
#define UP	    (MT_RUNNING | MT_OPEN)
#define ANY	    (MT_OFF | UP)

enum family {
	BOTH,
	TAVOR,
	MEMFREE,
};

static enum mt_status succeed(struct mt_card *card, struct mt_command *command)
{
	(void)card;
	(void)command;
	return MT_OK;
}

static enum mt_status close_hca(struct mt_card *card, struct mt_command *command)
{
	(void)command;
	mt_close_hca(card);
	card->stage = MT_RUNNING;
	return MT_OK;
}

static const struct rule {
	u32 opcode;
	u16 stages;
	u16 family;
	mt_handler *handler;
	u32 inbox_bytes;
	u32 outbox_bytes;
} rules[] = {
	{ MT_MAD_IFC, MT_OPEN, BOTH, mt_answer_mad, SHCA_MAD_BYTES, SHCA_MAD_BYTES },
	{ MT_NOP, UP, BOTH, succeed },
	{ MT_QUERY_FW, ANY, BOTH, mt_query_firmware, 0, 0x100 },
	{ MT_QUERY_DEV_LIM, UP, BOTH, mt_query_limits, 0, 0x100 },
	{ MT_QUERY_ADAPTER, UP, BOTH, mt_query_adapter, 0, 0x100 },
	{ MT_INIT_HCA, MT_RUNNING, BOTH, mt_init_hca, MT_LAYOUT_BYTES },
	{ MT_CLOSE_HCA, MT_OPEN, BOTH, close_hca },

	{ MT_SYS_EN, MT_OFF, TAVOR, mt_enable_system },
	{ MT_SYS_DIS, MT_RUNNING, TAVOR, mt_disable_system },
	{ MT_QUERY_DDR, UP, TAVOR, mt_query_ddr, 0, 0x100 },

	{ MT_ENABLE_LAM, MT_OFF, MEMFREE, mt_enable_attached_memory },
	{ MT_MAP_FA, MT_OFF, MEMFREE, mt_map_firmware, MT_MAILBOX_BYTES },
	{ MT_RUN_FW, MT_OFF, MEMFREE, mt_run_firmware },
	{ MT_UNMAP_FA, MT_OFF | MT_RUNNING, MEMFREE, mt_disable_system },
	{ MT_SET_ICM_SIZE, MT_RUNNING, MEMFREE, mt_set_icm_size },
	{ MT_MAP_ICM_AUX, MT_RUNNING, MEMFREE, mt_map_auxiliary, MT_MAILBOX_BYTES },
	{ MT_UNMAP_ICM_AUX, MT_RUNNING, MEMFREE, mt_unmap_auxiliary },
	{ MT_MAP_ICM, UP, MEMFREE, mt_map_icm, MT_MAILBOX_BYTES },
	{ MT_UNMAP_ICM, UP, MEMFREE, mt_unmap_icm },

	{ MT_INIT_IB, MT_OPEN, BOTH, mt_open_port, 0x38 },
	{ MT_CLOSE_IB, MT_OPEN, BOTH, mt_close_port },
	{ MT_SET_IB, MT_OPEN, BOTH, mt_set_port, 0x40 },

	{ MT_SW2HW_MPT, MT_OPEN, BOTH, mt_add_region, MT_MPT_BYTES },
	{ MT_HW2SW_MPT, MT_OPEN, BOTH, mt_remove_region, 0, MT_MPT_BYTES },
	{ MT_WRITE_MTT, MT_OPEN, BOTH, mt_write_translations, MT_MAILBOX_BYTES },
	/* No translation is cached. */
	{ MT_SYNC_TPT, MT_OPEN, BOTH, succeed },

	{ MT_SW2HW_EQ, MT_OPEN, BOTH, mt_add_eq, MT_RING_CONTEXT_BYTES },
	{ MT_HW2SW_EQ, MT_OPEN, BOTH, mt_remove_eq, 0, MT_RING_CONTEXT_BYTES },
	{ MT_MAP_EQ, MT_OPEN, BOTH, mt_map_events },
	{ MT_SW2HW_CQ, MT_OPEN, BOTH, mt_add_cq, MT_RING_CONTEXT_BYTES },
	{ MT_HW2SW_CQ, MT_OPEN, BOTH, mt_remove_cq, 0, MT_RING_CONTEXT_BYTES },
	{ MT_RESIZE_CQ, MT_OPEN, BOTH, mt_resize_cq, MT_RING_CONTEXT_BYTES },
	{ MT_SW2HW_SRQ, MT_OPEN, BOTH, mt_add_srq, MT_SRQ_CONTEXT_BYTES },
	{ MT_HW2SW_SRQ, MT_OPEN, BOTH, mt_remove_srq, 0, MT_SRQ_CONTEXT_BYTES },
	{ MT_QUERY_SRQ, MT_OPEN, BOTH, mt_query_srq, 0, MT_SRQ_CONTEXT_BYTES },
	{ MT_ARM_SRQ, MT_OPEN, BOTH, mt_arm_srq },

	{ MT_CONF_SPECIAL_QP, MT_OPEN, BOTH, mt_choose_special_qps },
	{ MT_RST2INIT, MT_OPEN, BOTH, mt_add_qp, MT_QP_BYTES },
	{ MT_INIT2INIT, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_INIT2RTR, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_RTR2RTS, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_RTS2RTS, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_RTS2SQD, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_SQD2SQD, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_SQD2RTS, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_SQERR2RTS, MT_OPEN, BOTH, mt_modify_qp, MT_QP_BYTES },
	{ MT_2ERR, MT_OPEN, BOTH, mt_modify_qp },
	{ MT_2RST, MT_OPEN, BOTH, mt_remove_qp, 0, MT_QP_BYTES },
	{ MT_QUERY_QP, MT_OPEN, BOTH, mt_query_qp, 0, MT_QP_BYTES },

	{ MT_READ_MGM, MT_OPEN, BOTH, mt_read_group, 0, MT_MAILBOX_BYTES },
	{ MT_WRITE_MGM, MT_OPEN, BOTH, mt_write_group, MT_MAILBOX_BYTES },
	{ MT_MGID_HASH, MT_OPEN, BOTH, mt_hash_group, sizeof(struct shca_gid) },
};

static const struct rule *find_rule(const struct mt_card *card, u16 opcode)
{
	const struct rule *rule;

	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (rule->opcode == opcode && rule->family != (mt_memfree(card) ? TAVOR : MEMFREE))
			return rule;
	return NULL;
}

static bool has_outbox(const struct rule *rule, const struct mt_command *command)
{
	bool optional = rule->opcode == MT_HW2SW_MPT || rule->opcode == MT_2RST;

	return rule->outbox_bytes && !(optional && (command->variant & NO_OUTBOX));
}

/* A command that fails has changed nothing. */
static enum mt_status dispatch(struct mt_card *card, struct mt_command *command, u64 out)
{
	const struct rule *rule = find_rule(card, command->opcode);
	enum mt_status status;
	u8 *inbox, *outbox;

	if (!rule)
		return MT_BAD_OPCODE;
	if (!(rule->stages & card->stage))
		return MT_BAD_SYSTEM_STATE;
	inbox = rule->inbox_bytes ? mt_bus_find(card, command->in, rule->inbox_bytes) : NULL;
	outbox = has_outbox(rule, command) ? mt_bus_find(card, out, rule->outbox_bytes) : NULL;
	if ((rule->inbox_bytes && !inbox) || (has_outbox(rule, command) && !outbox))
		return MT_INTERNAL_ERROR;

	if (inbox)
		memcpy(command->inbox, inbox, rule->inbox_bytes);
	status = rule->handler(card, command);
	if (!status && outbox)
		memcpy(outbox, command->outbox, rule->outbox_bytes);
	return status;
}

void mt_command_execute(struct mt_card *card)
{
	u8 *hcr = card->hcr, eqe[MT_ENTRY_BYTES] = { [MT_EQE_TYPE] = MT_EVENT_COMMAND };
	u32 control = get_unaligned_be32(hcr + MT_HCR_CONTROL);
	struct mt_command command = {
		.opcode = control & OPCODE_MASK,
		.variant = control >> MT_HCR_MODIFIER_SHIFT & 0xf,
		.modifier = get_unaligned_be32(hcr + MT_HCR_MODIFIER),
		.in = get_unaligned_be64(hcr + MT_HCR_IN),
	};
	enum mt_status status;

	/* A command that reports by event frees the register when it starts, not when it ends. */
	if (control & MT_HCR_EVENT)
		put_unaligned_be32(0, hcr + MT_HCR_CONTROL);
	if (mt_faulty(card, MT_FAULT_COMMAND)) {
		card->config[MT_CONFIG_FAULTS] &= ~MT_FAULT_COMMAND;
		return;
	}

	status = dispatch(card, &command, get_unaligned_be64(hcr + MT_HCR_OUT));
	if (control & MT_HCR_EVENT) {
		put_unaligned_be32(get_unaligned_be16(hcr + MT_HCR_TOKEN), eqe + MT_EQE_NUMBER);
		eqe[MT_EQE_STATUS] = status;
		put_unaligned_be64(command.result, eqe + MT_EQE_RESULT);
		mt_event_post(card, eqe);
	} else {
		put_unaligned_be64(command.result, hcr + MT_HCR_OUT);
		put_unaligned_be32((u32)status << 24, hcr + MT_HCR_CONTROL);
	}
}
