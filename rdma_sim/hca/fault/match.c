// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Deciding which occasions a table of rules hits. */
#include "hca/fault/rule.h"
#include "hca/wire/packet.h"

#define MAD_CLASS_OFFSET 1
#define NOT_A_MAD	 0xffffffffU

/* Something that the device is about to do, and the actions that could spoil it. */
struct occasion {
	u32 actions;
	u32 values[SHCA_FAULT_SELECTORS];
	u32 family;
};

bool shca_fault_is_immediate(const struct shca_fault_rule *rule)
{
	return rule->action >= SHCA_FAULT_FAIL_QP && rule->action <= SHCA_FAULT_FAIL_DEVICE &&
	       !(rule->given & ~(BIT(SHCA_FAULT_QP) | BIT(SHCA_FAULT_MS)));
}

const char *shca_faults_add(struct shca_faults *faults, const struct shca_fault_rule *rule)
{
	struct shca_fault_rule *added = faults->rules + faults->count;

	if (faults->count == SHCA_MAX_FAULTS)
		return "the table is full";
	*added = *rule;
	added->matches = shca_fault_is_immediate(rule);
	added->hits = added->matches;
	WRITE_ONCE(faults->count, faults->count + 1);
	return NULL;
}

void shca_faults_clear(struct shca_faults *faults)
{
	WRITE_ONCE(faults->count, 0);
}

static bool value_selects(const struct occasion *occasion, enum shca_fault_key key, u32 value)
{
	if (key == SHCA_FAULT_MAD && value == SHCA_FAULT_ANY_CLASS)
		return occasion->values[key] != NOT_A_MAD;
	if (key == SHCA_FAULT_OPCODE && value >= SHCA_FAULT_SENDS)
		return occasion->family == value;
	return occasion->values[key] == value;
}

static bool selects(const struct shca_fault_rule *rule, const struct occasion *occasion)
{
	int key;

	for (key = 0; key < SHCA_FAULT_SELECTORS; key++)
		if ((rule->given & BIT(key)) && !value_selects(occasion, key, rule->values[key]))
			return false;
	return (occasion->actions & BIT(rule->action)) && !shca_fault_is_immediate(rule);
}

/* A hash and no generator, so that the seed and a match's number alone decide its fate. */
static u32 draw_percent(u32 seed, u64 match)
{
	const u64 golden_ratio = 0x9e3779b97f4a7c15ULL;
	u64 mixed = ((u64)seed << 32) + match;
	int round;

	for (round = 0; round < 3; round++)
		mixed = (mixed ^ (mixed >> 29)) * golden_ratio;
	return ((mixed >> 32) * 100) >> 32;
}

static bool triggers(const struct shca_fault_rule *rule)
{
	const u32 *values = rule->values;

	if (rule->given & BIT(SHCA_FAULT_NTH))
		return rule->matches == values[SHCA_FAULT_NTH];
	if (rule->matches <= values[SHCA_FAULT_AFTER])
		return false;
	return !(rule->given & BIT(SHCA_FAULT_PERCENT)) ||
	       draw_percent(values[SHCA_FAULT_SEED], rule->matches) < values[SHCA_FAULT_PERCENT];
}

static struct shca_fate strike(struct shca_faults *faults, const struct occasion *occasion)
{
	struct shca_fault_rule *rule;
	struct shca_fate fate = {};

	for (rule = faults->rules; rule < faults->rules + faults->count; rule++) {
		u32 *ms = rule->action == SHCA_FAULT_FLAP_PORT ? &fate.flap_ms : &fate.hold_ms;

		if (!selects(rule, occasion))
			continue;
		rule->matches++;
		if (triggers(rule)) {
			rule->hits++;
			fate.actions |= BIT(rule->action);
			*ms = max_t(u32, *ms, rule->values[SHCA_FAULT_MS]);
		}
	}
	return fate;
}

static u32 family_of(const struct shca_packet *pkt)
{
	if (pkt->traits & SHCA_IS_RESPONSE)
		return pkt->opcode == SHCA_OP_ACK ? SHCA_FAULT_ACKS : SHCA_FAULT_RESPONSES;
	if (pkt->traits & (SHCA_IS_SEND | SHCA_IS_WRITE))
		return pkt->traits & SHCA_IS_SEND ? SHCA_FAULT_SENDS : SHCA_FAULT_WRITES;
	if (pkt->opcode == SHCA_OP_READ)
		return SHCA_FAULT_READS;
	return pkt->traits & SHCA_HAS_ATOMIC_ETH ? SHCA_FAULT_ATOMICS : 0;
}

struct shca_fate shca_faults_judge(struct shca_faults *faults, enum shca_fault_direction direction,
				   u32 qpn, const u8 *bytes, u32 size)
{
	struct occasion occasion = { .actions = BIT(SHCA_FAULT_FAIL) - 1 };
	struct shca_packet pkt;
	u8 service;

	if (shca_packet_parse(&pkt, bytes, size))
		return (struct shca_fate){};
	service = pkt.opcode & SHCA_SERVICE_MASK;
	if (direction == SHCA_FAULT_TX || service != SHCA_RC || (pkt.traits & SHCA_IS_RESPONSE))
		occasion.actions &= ~(BIT(SHCA_FAULT_RNR) | BIT(SHCA_FAULT_NAK));
	/* Nothing would bring the MAD layer's QPs back. */
	if (qpn <= 1)
		occasion.actions &= ~(BIT(SHCA_FAULT_FAIL_QP) | BIT(SHCA_FAULT_OVERFLOW_CQ));

	occasion.family = family_of(&pkt);
	occasion.values[SHCA_FAULT_QP] = qpn;
	occasion.values[SHCA_FAULT_DIRECTION] = direction;
	occasion.values[SHCA_FAULT_OPCODE] = bytes[0];
	occasion.values[SHCA_FAULT_PSN] = pkt.psn;
	occasion.values[SHCA_FAULT_MAD] = service == SHCA_UD && pkt.dest_qpn <= 1 &&
							  pkt.length > MAD_CLASS_OFFSET ?
						  pkt.payload[MAD_CLASS_OFFSET] :
						  NOT_A_MAD;
	return strike(faults, &occasion);
}

bool shca_faults_fail(struct shca_faults *faults, enum shca_fault_verb verb)
{
	const struct occasion occasion = {
		.actions = BIT(SHCA_FAULT_FAIL),
		.values[SHCA_FAULT_VERB] = verb,
	};

	return strike(faults, &occasion).actions;
}
