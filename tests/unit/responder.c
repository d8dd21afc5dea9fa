// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What an RC responder does with SENDs and WRITEs. */
#include "rig.h"

static void expect_invalid_request(u32 psn, enum shca_counter cause)
{
	expect_ack(0x61, psn);
	expect_event(SHCA_EVENT_INVALID_REQUEST);
	expect_counter(cause, 1);
	expect_state(SHCA_QPS_ERROR);
}

static void start_receiving(u32 length)
{
	start(SHCA_RC);
	post_receive(length);
}

TEST(send_is_placed_completed_and_acknowledged)
{
	const struct shca_completion *wc;

	start_receiving(2 * MTU);
	inject_data(SHCA_OP_SEND_FIRST, 0, MTU);
	expect_nothing();
	INJECT(.opcode = SHCA_OP_SEND_LAST_IMM, .psn = 1, .length = 3, .immediate = 9,
	       .solicited = true);
	wc = expect_received(0, SHCA_WC_SUCCESS);
	assert_true(wc->opcode == SHCA_WR_SEND_IMM && wc->length == MTU + 3 && wc->immediate == 9 &&
		    wc->solicited);
	assert_int_equal(expect_ack(ACK, 1)->msn, 1);
	expect_region(MTU, rig.data, 3);
	expect_region(MTU + 3, NULL, 1);
}

TEST(ack_request_inside_a_message_is_honoured)
{
	start_receiving(2 * MTU);
	INJECT(.opcode = SHCA_OP_SEND_FIRST, .length = MTU, .ack_request = true);
	assert_int_equal(expect_ack(ACK, 0)->msn, 0);
}

TEST(duplicate_is_acknowledged_and_not_executed)
{
	start_receiving(8);
	post_receive(8);
	inject_data(SHCA_OP_SEND_ONLY, 0, 4);
	expect_received(0, SHCA_WC_SUCCESS);
	expect_ack(ACK, 0);
	inject_data(SHCA_OP_SEND_ONLY, 0, 8);
	assert_int_equal(expect_ack(ACK, 0)->msn, 1);
	expect_region(4, NULL, 4);
}

TEST(each_gap_gets_one_sequence_nak)
{
	start(SHCA_RC);
	inject_rdma(SHCA_OP_WRITE_ONLY, 1, 4, 4);
	inject_rdma(SHCA_OP_WRITE_ONLY, 2, 4, 4);
	expect_ack(0x60, 0);
	expect_region(0, NULL, 4);
	inject_rdma(SHCA_OP_WRITE_ONLY, 0, 4, 4);
	expect_ack(ACK, 0);
	inject_rdma(SHCA_OP_WRITE_ONLY, 2, 4, 4);
	expect_ack(0x60, 1);
}

TEST(nak_that_has_not_left_is_withdrawn_when_the_gap_closes)
{
	start(SHCA_RC);
	rig.adapter->quirks.busy = 100;
	inject_data(SHCA_OP_WRITE_LAST, 1, 4);
	rig.adapter->quirks.busy = 0;
	rig.adapter->quirks.batching = 100;
	inject_rdma(SHCA_OP_WRITE_FIRST, 0, MTU, MTU + 4);
	sim_clock_advance(SIM_MS);
	expect_ack(ACK, 0);
}

TEST(send_without_a_receive_gets_an_rnr_nak_and_what_follows_gets_none)
{
	start(SHCA_RC);
	inject_data(SHCA_OP_SEND_ONLY, 0, 4);
	inject_data(SHCA_OP_SEND_ONLY, 1, 4);
	expect_ack(RNR_NAK, 0);
	post_receive(4);
	inject_data(SHCA_OP_SEND_ONLY, 0, 4);
	expect_received(0, SHCA_WC_SUCCESS);
	expect_ack(ACK, 0);
}

TEST(write_needs_a_receive_only_for_its_immediate)
{
	start(SHCA_RC);
	inject_rdma(SHCA_OP_WRITE_FIRST, 0, MTU, MTU + 4);
	inject_data(SHCA_OP_WRITE_LAST_IMM, 1, 4);
	expect_ack(RNR_NAK, 1);
	post_receive(0);
	inject_data(SHCA_OP_WRITE_LAST_IMM, 1, 4);
	assert_int_equal(expect_received(0, SHCA_WC_SUCCESS)->length, MTU + 4);
	expect_ack(ACK, 1);
}

TEST(absent_page_gets_an_rnr_nak)
{
	start(SHCA_RC);
	rig.region->pages[0].absent = true;
	inject_rdma(SHCA_OP_WRITE_ONLY, 0, 4, 4);
	expect_ack(RNR_NAK, 0);
}

TEST(empty_write_needs_no_key)
{
	start(SHCA_RC);
	INJECT(.opcode = SHCA_OP_WRITE_ONLY);
	expect_ack(ACK, 0);
}

TEST(middle_without_first_is_invalid)
{
	start(SHCA_RC);
	inject_data(SHCA_OP_SEND_MIDDLE, 0, MTU);
	expect_invalid_request(0, SHCA_BAD_OPCODE_ORDER);
}

TEST(nothing_else_may_interrupt_a_write)
{
	static const u8 intruders[] = { SHCA_OP_WRITE_ONLY, SHCA_OP_SEND_LAST, SHCA_OP_READ };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(intruders); i++) {
		rig_reset();
		start(SHCA_RC);
		inject_rdma(SHCA_OP_WRITE_FIRST, 0, MTU, 2 * MTU);
		inject_rdma(intruders[i], 1, 0, 0);
		expect_invalid_request(1, SHCA_BAD_OPCODE_ORDER);
	}
}

TEST(first_packet_must_fill_the_mtu)
{
	start(SHCA_RC);
	inject_data(SHCA_OP_SEND_FIRST, 0, MTU - 4);
	expect_invalid_request(0, SHCA_MTU_MISMATCH);
}

TEST(packet_over_the_mtu_is_invalid)
{
	start(SHCA_RC);
	inject_data(SHCA_OP_SEND_ONLY, 0, MTU + 1);
	expect_invalid_request(0, SHCA_MTU_MISMATCH);
}

TEST(write_must_bring_the_length_that_it_announced)
{
	static const u32 shapes[][3] = {
		{ SHCA_OP_WRITE_ONLY, 8, 4 },
		{ SHCA_OP_WRITE_ONLY, 4, 8 },
		{ SHCA_OP_WRITE_FIRST, MTU, MTU },
		{ SHCA_OP_WRITE_FIRST, MTU, SHCA_MAX_MESSAGE_BYTES + 1 },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(shapes); i++) {
		rig_reset();
		start(SHCA_RC);
		inject_rdma(shapes[i][0], 0, shapes[i][1], shapes[i][2]);
		expect_invalid_request(0, SHCA_BAD_DMA_LENGTH);
		expect_region(0, NULL, MTU);
	}
}

TEST(write_needs_the_qps_permission)
{
	rig.attr.access = SHCA_ACCESS_REMOTE_READ;
	start(SHCA_RC);
	inject_rdma(SHCA_OP_WRITE_ONLY, 0, 4, 4);
	expect_invalid_request(0, SHCA_QP_PERMISSION);
}

TEST(write_that_would_leave_its_region_changes_nothing)
{
	start(SHCA_RC);
	inject_rdma(SHCA_OP_WRITE_FIRST, 0, MTU, REGION_BYTES + 1);
	expect_ack(0x62, 0);
	expect_event(SHCA_EVENT_ACCESS_ERROR);
	expect_region(0, NULL, MTU);
}

TEST(send_longer_than_its_receive_is_a_length_error)
{
	start_receiving(7);
	post_receive(8);
	inject_data(SHCA_OP_SEND_ONLY, 0, 8);
	expect_ack(0x61, 0);
	expect_received(0, SHCA_WC_LOCAL_LENGTH);
	expect_received(1, SHCA_WC_FLUSHED);
}

TEST(receive_with_a_bad_key_gets_an_operation_nak)
{
	start(SHCA_RC);
	post_receive_with(8, rig.key ^ 1);
	inject_data(SHCA_OP_SEND_ONLY, 0, 8);
	expect_ack(0x63, 0);
	expect_received(0, SHCA_WC_LOCAL_PROTECTION);
}

TEST(send_that_invalidates_a_wrong_key_gets_an_access_nak)
{
	start_receiving(8);
	INJECT(.opcode = SHCA_OP_SEND_ONLY_INV, .immediate = rig.key);
	expect_ack(0x62, 0);
	expect_received(0, SHCA_WC_MEMORY_OPERATION);
}

TEST(fatal_nak_waits_for_a_busy_link_and_nothing_is_executed_meanwhile)
{
	start(SHCA_RC);
	rig.adapter->quirks.busy = 100;
	inject_data(SHCA_OP_SEND_LAST, 0, 4);
	inject_rdma(SHCA_OP_WRITE_ONLY, 0, 4, 4);
	rig.adapter->quirks.busy = 0;
	sim_clock_advance(SIM_MS);
	expect_invalid_request(0, SHCA_BAD_OPCODE_ORDER);
	expect_region(0, NULL, 4);
}

TEST(a_reserved_operation_at_the_expected_psn_is_an_invalid_request)
{
	u8 bytes[SHCA_BTH_BYTES] = { 0x1f, 0, 0xff, 0xff, 0, 0, 0, OWN_QPN };
	struct shca_origin origin;

	start(SHCA_RC);
	origin = (struct shca_origin){ .sgid = rig.from.sgid, .dgid = rig.from.dgid };
	put_unaligned_be32(FIRST_PSN, bytes + 8);
	sim_qp_receive(rig.qp, &origin, bytes, sizeof(bytes));
	expect_ack(SHCA_AETH_NAK_INVALID_REQUEST, 0);
	expect_event(SHCA_EVENT_INVALID_REQUEST);
	expect_state(SHCA_QPS_ERROR);
	expect_counter(SHCA_RX_BAD_OPCODE, 1);
}
