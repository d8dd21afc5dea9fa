// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rig.h"

#define BTH(opcode) opcode "\x40\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
#define RETH	    "\x01\x02\x03\x04\x05\x06\x07\x08\x11\x12\x13\x14\x21\x22\x23\x24"
#define RETH_FIELDS .va = 0x0102030405060708, .rkey = 0x11121314, .dma_length = 0x21222324
#define EXPECT_LAYOUT(bytes, ...) \
	expect_layout(bytes, sizeof(bytes) - 1, (struct shca_packet){ __VA_ARGS__ })

static void expect_built(const void *expected, u32 size, const struct shca_packet *pkt)
{
	u8 bytes[SHCA_MAX_PACKET_BYTES];

	memset(bytes, 0xff, sizeof(bytes));
	memcpy(shca_packet_build(pkt, bytes), rig.data, pkt->length);
	assert_int_equal(shca_packet_size(pkt), size);
	assert_memory_equal(bytes, expected, size);
}

/* The fields give the bytes, and what is parsed from the bytes gives them again. */
static void expect_layout(const void *bytes, u32 size, struct shca_packet pkt)
{
	struct shca_packet parsed = {};

	pkt.traits = shca_opcode_traits(pkt.opcode);
	expect_built(bytes, size, &pkt);
	assert_int_equal(shca_packet_parse(&parsed, bytes, size), SHCA_OK);
	expect_built(bytes, size, &parsed);
}

static enum shca_counter parse(u8 opcode, u8 flags, u32 size)
{
	const u8 bytes[2 * SHCA_MAX_MTU] = { opcode, flags };
	struct shca_packet pkt;

	return shca_packet_parse(&pkt, bytes, size);
}

TEST(bth_and_padding)
{
	EXPECT_LAYOUT("\x04\xf0\x80\x01\x00\xab\xcd\xef\x80\x12\x34\x56\x01\x00\x00\x00",
		      .opcode = SHCA_OP_SEND_ONLY, .solicited = true, .pkey = 0x8001,
		      .dest_qpn = 0xabcdef, .ack_request = true, .psn = 0x77123456, .length = 1);
}

TEST(immediate_follows_reth)
{
	EXPECT_LAYOUT(BTH("\x0b") RETH "\x31\x32\x33\x34\x01\x02\x03\x04",
		      .opcode = SHCA_OP_WRITE_ONLY_IMM, RETH_FIELDS, .immediate = 0x31323334,
		      .length = 4);
}

TEST(feth_precedes_reth)
{
	EXPECT_LAYOUT(BTH("\x1c") "\x00\x00\x00\x12" RETH, .opcode = SHCA_OP_FLUSH, RETH_FIELDS,
		      .feth = SHCA_FLUSH_WHOLE_REGION | SHCA_FLUSH_PERSISTENT);
}

TEST(atomic_eth_has_swap_before_compare)
{
	EXPECT_LAYOUT(BTH("\x13") "\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\4",
		      .opcode = SHCA_OP_COMPARE_SWAP, .va = 1, .rkey = 2, .swap_add = 3,
		      .compare = 4);
}

TEST(atomic_ack_eth_follows_aeth)
{
	EXPECT_LAYOUT(BTH("\x12") "\x1f\x01\x02\x03\0\0\0\0\0\0\1\2", .opcode = SHCA_OP_ATOMIC_ACK,
		      .syndrome = ACK, .msn = 0xff010203, .original = 0x102);
}

TEST(immediate_follows_deth)
{
	EXPECT_LAYOUT(BTH("\x65") "\x80\x01\0\0\0\0\0\1\0\0\0\2",
		      .opcode = SHCA_UD | SHCA_OP_SEND_ONLY_IMM, .qkey = 0x80010000, .src_qpn = 1,
		      .immediate = 2);
}

TEST(ieth_carries_the_key)
{
	EXPECT_LAYOUT(BTH("\x17") "\1\2\3\4", .opcode = SHCA_OP_SEND_ONLY_INV,
		      .immediate = 0x01020304);
}

TEST(only_the_opcodes_of_the_four_services_are_known)
{
	u32 opcode;

	for (opcode = 0; opcode < 256; opcode++) {
		u32 rc = opcode >= 0xa0 ? opcode - 0xa0 : opcode;
		bool known = rc <= 0x14 || rc == 0x16 || rc == 0x17 || rc == 0x1c || rc == 0x1d ||
			     (opcode >= 0x20 && opcode <= 0x2b) || opcode == 0x64 || opcode == 0x65;

		assert_int_equal(parse(opcode, 0, 64) != SHCA_RX_BAD_OPCODE, known);
	}
}

TEST(malformed_packets_name_their_fault)
{
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 0, 11), SHCA_RX_TRUNCATED);
	assert_int_equal(parse(SHCA_OP_READ, 0, 24), SHCA_RX_TRUNCATED);
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 1, 12), SHCA_RX_BAD_VERSION);
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 0, 13), SHCA_RX_BAD_LENGTH);
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 0x10, 12), SHCA_RX_BAD_LENGTH);
	assert_int_equal(parse(SHCA_OP_ACK, 0, 20), SHCA_RX_BAD_LENGTH);
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 0, 12 + 4100), SHCA_RX_BAD_LENGTH);
	assert_int_equal(parse(SHCA_OP_SEND_ONLY, 0, 12 + 4096), SHCA_OK);
}

TEST(half_of_all_psns_lie_in_the_past)
{
	assert_int_equal(shca_psn_extend(1, 0xffffff), 0x1000001);
	assert_int_equal(shca_psn_extend(0xffffff, 0), 0xffffffff);
	assert_int_equal(shca_psn_extend(0x7fffff, 0x3000000), 0x37fffff);
	assert_int_equal(shca_psn_extend(0x800000, 0x3000000), 0x2800000);
}

TEST(pkeys_match_in_one_partition_with_a_full_member)
{
	assert_true(shca_pkey_match(0x8001, 0x8001));
	assert_true(shca_pkey_match(0x8001, 0x0001));
	assert_false(shca_pkey_match(0x0001, 0x0001));
	assert_false(shca_pkey_match(0x8001, 0x8002));
	assert_false(shca_pkey_match(0x8000, 0x8000));
}
