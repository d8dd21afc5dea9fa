// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fault rules: their text, and what they hit. */
#include "hca/fault/rule.h"
#include "sim/mad.h"
#include "unit.h"

static const char *add(struct shca_faults *faults, const char *text)
{
	struct shca_fault_rule rule;

	return shca_fault_parse(&rule, text, strlen(text)) ?: shca_faults_add(faults, &rule);
}

static bool drops(struct shca_faults *faults, enum shca_fault_direction direction, u8 class, u8 qpn)
{
	u8 mad[SHCA_MAD_BYTES], packet[SIM_MAD_PACKET_BYTES], *bth = packet + SHCA_LRH_BYTES;

	sim_mad_init(mad, class, SHCA_METHOD_GET, 1, 0);
	sim_mad_wrap(packet, &(struct shca_lrh){}, mad);
	bth[7] = qpn;
	return shca_faults_judge(faults, direction, qpn, bth,
				 sizeof(packet) - SHCA_LRH_BYTES - SHCA_ICRC_BYTES)
		.actions;
}

/* For a packet of QP 17 with PSN 5 */
static struct shca_fate judge(struct shca_faults *faults, enum shca_fault_direction direction,
			      u8 opcode)
{
	const struct shca_packet pkt = {
		.opcode = opcode, .traits = shca_opcode_traits(opcode), .dest_qpn = 99, .psn = 5
	};
	u8 bytes[SHCA_MAX_HEADER_BYTES];

	shca_packet_build(&pkt, bytes);
	return shca_faults_judge(faults, direction, 17, bytes, shca_packet_size(&pkt));
}

static bool hits(const char *text, enum shca_fault_direction direction, u8 opcode)
{
	struct shca_faults faults = {};

	assert_null(add(&faults, text));
	return judge(&faults, direction, opcode).actions;
}

/* A bit for each of 64 MADs in turn that the rule drops */
static u64 fates(const char *text)
{
	struct shca_faults faults = {};
	u64 dropped = 0;
	u32 i;

	assert_null(add(&faults, text));
	for (i = 0; i < 64; i++)
		dropped |= (u64)drops(&faults, SHCA_FAULT_RX, 3, 1) << i;
	assert_int_equal(faults.rules[0].hits, __builtin_popcountll(dropped));
	return dropped;
}

TEST(a_rule_drops_only_mads_of_its_class_and_direction)
{
	struct shca_faults faults = {};

	assert_null(add(&faults, "drop  mad=0x3A direction=tx"));
	assert_true(drops(&faults, SHCA_FAULT_TX, 0x3a, 1));
	assert_false(drops(&faults, SHCA_FAULT_RX, 0x3a, 1));
	assert_false(drops(&faults, SHCA_FAULT_TX, 0x3b, 1));
	assert_false(drops(&faults, SHCA_FAULT_TX, 0x3a, 2));
	assert_int_equal(faults.rules[0].matches, 1);
}

TEST(nth_and_after_count_matches)
{
	assert_int_equal(fates("drop mad=any nth=3"), BIT(2));
	assert_int_equal(fates("drop mad=3 after=3"), ~7ULL);
}

TEST(a_seed_alone_decides_which_share_is_dropped)
{
	u64 first = fates("drop mad=any percent=25 seed=1");

	assert_in_range(__builtin_popcountll(first), 6, 26);
	assert_int_equal(fates("drop mad=3 seed=1 percent=25"), first);
	assert_int_not_equal(fates("drop mad=any percent=25 seed=2"), first);
	assert_int_equal(fates("drop mad=any percent=100"), ~0ULL);
}

TEST(a_rule_to_fail_a_verb_leaves_packets_alone)
{
	struct shca_faults faults = {};

	assert_null(add(&faults, "fail verb=dereg_mr"));
	assert_false(drops(&faults, SHCA_FAULT_RX, 3, 1));
	assert_false(shca_faults_fail(&faults, SHCA_FAULT_REG_MR));
	assert_true(shca_faults_fail(&faults, SHCA_FAULT_DEREG_MR));
}

TEST(a_rule_selects_by_qp_psn_and_opcode)
{
	assert_true(hits("drop", SHCA_FAULT_RX, SHCA_OP_ACK));
	assert_true(hits("drop\tqp=17 psn=5 opcode=0x0c\r", SHCA_FAULT_TX, SHCA_OP_READ));
	assert_false(hits("drop qp=99", SHCA_FAULT_TX, SHCA_OP_READ));
	assert_false(hits("drop psn=6", SHCA_FAULT_TX, SHCA_OP_READ));
	assert_false(hits("drop opcode=4", SHCA_FAULT_TX, SHCA_UC | SHCA_OP_SEND_ONLY));
	assert_false(hits("drop mad=any", SHCA_FAULT_TX, SHCA_UD | SHCA_OP_SEND_ONLY));
}

TEST(each_opcode_name_selects_its_own_family)
{
	static const struct {
		const char *rule;
		u8 opcode;
	} members[] = {
		{ "ecn opcode=send", SHCA_UD | SHCA_OP_SEND_ONLY_IMM },
		{ "ecn opcode=write", SHCA_UC | SHCA_OP_WRITE_MIDDLE },
		{ "ecn opcode=read", SHCA_OP_READ },
		{ "ecn opcode=atomic", SHCA_OP_FETCH_ADD },
		{ "ecn opcode=response", SHCA_OP_ATOMIC_ACK },
		{ "ecn opcode=ack", SHCA_OP_ACK },
	};
	u32 i, j;

	for (i = 0; i < ARRAY_SIZE(members); i++)
		for (j = 0; j < ARRAY_SIZE(members); j++)
			assert_int_equal(hits(members[i].rule, SHCA_FAULT_RX, members[j].opcode),
					 i == j);
}

TEST(only_an_arriving_rc_request_gets_a_forced_nak)
{
	assert_true(hits("rnr_nak", SHCA_FAULT_RX, SHCA_OP_SEND_ONLY));
	assert_false(hits("rnr_nak", SHCA_FAULT_TX, SHCA_OP_SEND_ONLY));
	assert_false(hits("access_nak", SHCA_FAULT_RX, SHCA_OP_ACK));
	assert_false(hits("access_nak", SHCA_FAULT_RX, SHCA_UC | SHCA_OP_WRITE_ONLY));
}

TEST(a_mishap_that_names_no_packet_happens_once_and_at_once)
{
	struct shca_faults faults = {};

	assert_null(add(&faults, "qp_error qp=17"));
	assert_true(shca_fault_is_immediate(faults.rules));
	assert_false(judge(&faults, SHCA_FAULT_RX, SHCA_OP_ACK).actions);
	assert_int_equal(faults.rules[0].hits, 1);
	assert_true(hits("qp_error qp=17 nth=1", SHCA_FAULT_RX, SHCA_OP_ACK));
}

TEST(rules_that_hit_one_packet_add_up)
{
	struct shca_faults faults = {};
	struct shca_fate fate;

	assert_null(add(&faults, "delay ms=30"));
	assert_null(add(&faults, "reorder"));
	assert_null(add(&faults, "port_flap nth=1"));
	fate = judge(&faults, SHCA_FAULT_RX, SHCA_OP_ACK);
	assert_int_equal(fate.actions, BIT(SHCA_FAULT_DELAY) | BIT(SHCA_FAULT_REORDER) |
					       BIT(SHCA_FAULT_FLAP_PORT));
	assert_int_equal(fate.hold_ms, 30);
	assert_int_equal(fate.flap_ms, 1000);
}

TEST(a_full_table_refuses_rules_until_it_is_cleared)
{
	struct shca_faults faults = {};
	u32 i;

	for (i = 0; i < SHCA_MAX_FAULTS; i++)
		assert_null(add(&faults, "drop mad=3"));
	assert_string_equal(add(&faults, "drop mad=3"), "the table is full");
	shca_faults_clear(&faults);
	assert_false(shca_faults_armed(&faults));
	assert_null(add(&faults, "drop mad=3"));
}

TEST(a_bad_rule_is_refused_with_the_reason)
{
	static const char *const refusals[][2] = {
		{ "", "the action is unknown" },
		{ "fail", "fail needs verb=" },
		{ "drop ms=5", "a key does not apply to this action" },
		{ "delay ms=60001", "ms is a number from 1 to 60000" },
		{ "drop direction=", "direction is rx or tx" },
		{ "drop qp=0x1000000", "qp is a 24-bit number" },
		{ "qp_error qp=1", "QP0 and QP1 cannot be made to fail" },
		{ "drop mad=3\n", "it is not one line of text" },
		{ "drop mad", "a key has no value" },
		{ "drop mad=", "mad is a class up to 0xff, or any" },
		{ "drop mad=256", "mad is a class up to 0xff, or any" },
		{ "drop mad=3 mad=4", "a key is given twice" },
		{ "drop mad=3 colour=red", "a key is unknown" },
		{ "drop verb=dereg_mr", "a key does not apply to this action" },
		{ "drop mad=3 nth=0", "nth is a 32-bit number above 0" },
		{ "drop mad=3 after=18446744073709551617", "after is a 32-bit number" },
		{ "drop mad=3 nth=1 after=1", "nth excludes after, percent and seed" },
		{ "drop mad=3 seed=1", "seed needs percent" },
	};
	char endless[SHCA_FAULT_TEXT_BYTES + 1] = {};
	struct shca_faults faults = {};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(refusals); i++)
		assert_string_equal(add(&faults, refusals[i][0]) ?: "", refusals[i][1]);
	memset(endless, ' ', SHCA_FAULT_TEXT_BYTES);
	assert_string_equal(add(&faults, endless) ?: "", "it is too long");
}
