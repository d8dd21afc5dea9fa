// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC: its header, its two roles, and the SRQ that each request names. */
#include "rig.h"
#include "sim/world.h"

static void start_receiver(void)
{
	rig.srq = sim_alloc(sizeof(*rig.srq));
	start(SHCA_XRC);
}

static void inject_send(u8 opcode, u32 psn, u32 length, u32 srqn)
{
	INJECT(.opcode = SHCA_XRC | opcode, .psn = psn, .length = length, .srqn = srqn);
}

static void inject_read(u32 length)
{
	INJECT(.opcode = SHCA_XRC | SHCA_OP_READ, .srqn = SIM_SRQN, .va = VA, .rkey = rig.key,
	       .dma_length = length);
}

TEST(xrceth_comes_between_the_bth_and_the_reth)
{
	static const u8 bytes[] = "\xac\x40\xff\xff\0\0\0\1\0\0\0\2"
				  "\0\3\4\5"
				  "\0\0\0\0\0\0\0\6\0\0\0\7\0\0\0\x08";
	u8 built[sizeof(bytes) - 1];
	struct shca_packet pkt;

	assert_int_equal(shca_packet_parse(&pkt, bytes, sizeof(built)), SHCA_OK);
	assert_int_equal(pkt.opcode, SHCA_OP_READ);
	assert_int_equal(pkt.srqn, 0x030405);
	assert_int_equal(pkt.va, 6);
	shca_packet_build(&pkt, built);
	assert_memory_equal(built, bytes, sizeof(built));
}

TEST(each_packet_of_an_xrc_sender_names_the_srq)
{
	start(SHCA_XRC);
	POST(.opcode = SHCA_WR_SEND, .remote.srqn = 77, ENTRY(MTU + 1, rig.key));
	assert_int_equal(expect_packet(SHCA_OP_SEND_FIRST, 0)->srqn, 77);
	assert_int_equal(expect_packet(SHCA_OP_SEND_LAST, 1)->srqn, 77);
	inject_ack(ACK, 1);
	inject_send(SHCA_OP_SEND_ONLY, 0, 0, SIM_SRQN);
	expect_counter(SHCA_RX_WRONG_SERVICE, 2);
	INJECT(.opcode = SHCA_XRC | SHCA_OP_ACK, .syndrome = ACK, .psn = 1);
	expect_sent(0, SHCA_WC_SUCCESS);
}

TEST(an_xrc_receiver_fills_a_receive_of_the_named_srq)
{
	start_receiver();
	post_receive(MTU);
	inject_send(SHCA_OP_SEND_ONLY, 0, 9, SIM_SRQN);
	assert_true(expect_ack(ACK, 0)->traits & SHCA_IS_XRC);
	expect_received(0, SHCA_WC_SUCCESS);
	expect_region(0, rig.data, 9);
}

TEST(an_srq_outside_the_domain_makes_a_request_invalid)
{
	start_receiver();
	post_receive(MTU);
	inject_send(SHCA_OP_SEND_ONLY, 0, 9, SIM_SRQN + 1);
	expect_ack(SHCA_AETH_NAK_INVALID_REQUEST, 0);
	expect_event(SHCA_EVENT_INVALID_REQUEST);
	expect_counter(SHCA_XRC_BAD_SRQ, 1);
}

TEST(a_message_cannot_change_its_srq)
{
	start_receiver();
	post_receive(2 * MTU);
	inject_send(SHCA_OP_SEND_FIRST, 0, MTU, SIM_SRQN);
	inject_send(SHCA_OP_SEND_LAST, 1, 1, SIM_SRQN + 1);
	expect_ack(SHCA_AETH_NAK_INVALID_REQUEST, 1);
	expect_received(0, SHCA_WC_REMOTE_INVALID_REQUEST);
}

TEST(an_xrc_read_needs_the_srqs_pd_each_time_it_is_answered)
{
	start_receiver();
	inject_read(8);
	expect_packet(SHCA_OP_RESPONSE_ONLY, 0);
	inject_read(8);
	expect_packet(SHCA_OP_RESPONSE_ONLY, 0);
	rig.qp->xrc_pd = NULL;
	inject_read(8);
	expect_counter(SHCA_RKEY_WRONG_PD, 1);
}
