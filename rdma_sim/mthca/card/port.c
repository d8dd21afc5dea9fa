// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's one port: its node in the subnet, and the way in for MADs to its agents. */
#include "mthca/card/parts.h"

#define IGNORE_MKEY	      1 /* a variant of MAD_IFC */
#define RESET_QKEY_VIOLATIONS 1 /* a flag of SET_IB */
#define PORT_WENT_DOWN	      1
#define PORT_BECAME_ACTIVE    4

static u32 now_ms(void)
{
	return mt_board_now() / MT_MS;
}

void mt_port_init(struct mt_card *card)
{
	const struct mt_identity *identity = &card->identity;
	struct shca_node *node = &card->node;

	shca_node_init(node, &card->port, identity->guid, identity->seed);
	node->self.endpoint = identity->endpoint;
	memcpy(node->description, identity->variant->description,
	       strlen(identity->variant->description));
	node->info[SHCA_PI_MTU_CAP] = MT_MTU_2048;
	node->info[SHCA_PI_MTU_SM_SL] = MT_MTU_2048 << 4;
	card->port.mtu = 128 << MT_MTU_2048;
}

static void report(struct mt_card *card, u8 change)
{
	const u8 eqe[MT_ENTRY_BYTES] = {
		[MT_EQE_TYPE] = MT_EVENT_PORT_CHANGE,
		[MT_EQE_SUBTYPE] = change,
		[MT_EQE_PORT] = MT_PORT << 4,
	};

	mt_event_post(card, eqe);
}

/* The driver learns of the other events from the MADs that it passes to the agent. */
static void report_events(struct mt_card *card)
{
	if (card->node.events & SHCA_PORT_LOST)
		report(card, PORT_WENT_DOWN);
	if (card->node.events & SHCA_PORT_ACTIVATED)
		report(card, PORT_BECAME_ACTIVE);
	card->node.events = 0;
}

static void note_change(struct mt_card *card)
{
	report_events(card);
	card->next_tick = 0;
}

void mt_port_update(struct mt_card *card)
{
	bool wanted = card->port_open && !mt_faulty(card, MT_FAULT_LINK | MT_FAULT_CATASTROPHE);

	if (wanted == (card->node.role != SHCA_ROLE_OFF))
		return;
	if (wanted)
		shca_node_start(&card->node, false, now_ms());
	else
		shca_node_stop(&card->node);
	note_change(card);
}

void mt_port_receive(struct mt_card *card, const struct shca_tunnel_header *header, const u8 *bytes)
{
	shca_node_receive(&card->node, header, bytes, now_ms());
	note_change(card);
}

u64 mt_port_run(struct mt_card *card)
{
	u64 now = mt_board_now();

	if (card->node.role == SHCA_ROLE_OFF)
		return MT_NEVER;
	if (now >= card->next_tick) {
		card->next_tick = now + shca_node_tick(&card->node, now / MT_MS) * MT_MS;
		report_events(card);
	}
	return card->next_tick;
}

static enum mt_status set_open(struct mt_card *card, u32 port, bool open)
{
	if (port != MT_PORT)
		return MT_BAD_PARAMETER;
	card->port_open = open;
	mt_port_update(card);
	return MT_OK;
}

enum mt_status mt_open_port(struct mt_card *card, struct mt_command *command)
{
	return set_open(card, command->modifier, true);
}

enum mt_status mt_close_port(struct mt_card *card, struct mt_command *command)
{
	return set_open(card, command->modifier, false);
}

enum mt_status mt_set_port(struct mt_card *card, struct mt_command *command)
{
	u32 capabilities = get_unaligned_be32(command->inbox + 4);

	if (command->modifier != MT_PORT)
		return MT_BAD_PARAMETER;
	if (get_unaligned_be32(command->inbox) & RESET_QKEY_VIOLATIONS) {
		shca_node_refresh(&card->node);
		put_unaligned_be16(0, card->node.info + SHCA_PI_QKEY_VIOLATIONS);
	}
	shca_node_set_capabilities(&card->node, capabilities, ~capabilities);
	note_change(card);
	return MT_OK;
}

/* The driver takes the card's make from the agent's NodeInfo. */
static void sign_node_info(const struct mt_variant *variant, u8 *mad)
{
	u8 class = mad[SHCA_MAD_CLASS], *data = mad + SHCA_MAD_DATA;

	if ((class != SHCA_CLASS_SUBNET && class != SHCA_CLASS_DIRECTED) ||
	    get_unaligned_be16(mad + SHCA_MAD_ATTRIBUTE) != SHCA_ATTR_NODE_INFO)
		return;
	put_unaligned_be16(variant->device_id, data + 30);
	put_unaligned_be32(variant->revision, data + 32);
	put_unaligned_be32(MT_PORT << 24 | MT_VENDOR_OUI, data + 36);
}

enum mt_status mt_answer_mad(struct mt_card *card, struct mt_command *command)
{
	u8 *mad = command->outbox;
	enum shca_verdict verdict;

	if ((command->modifier & 0xff) != MT_PORT)
		return MT_BAD_PARAMETER;
	memcpy(mad, command->inbox, SHCA_MAD_BYTES);
	verdict = shca_node_mad(&card->node, mad, command->modifier >> 16,
				!(command->variant & IGNORE_MKEY));
	note_change(card);

	/* The driver turns a directed route round itself, and takes any status for a refusal. */
	if (mad[SHCA_MAD_CLASS] == SHCA_CLASS_DIRECTED)
		mad[SHCA_MAD_STATUS] &= ~SHCA_SMP_RETURNING;
	if (verdict == SHCA_MAD_REPLY)
		sign_node_info(card->identity.variant, mad);
	else if (verdict == SHCA_MAD_PASS || mad[SHCA_MAD_METHOD] != SHCA_METHOD_TRAP_REPRESS)
		return MT_BAD_PACKET;
	return MT_OK;
}
