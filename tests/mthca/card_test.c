// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card answers to a driver that is at fault. usage: card_test CARD */
#include <err.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "driver.h"

#include <cmocka.h>

#define NOWHERE 0xdead0000
#define ARM_CQ	(2 << 24 | CQN)

static u32 variant;

static int set_up(void **state)
{
	(void)state;
	driver_start(variant);
	driver_open();
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	driver_stop();
	return 0;
}

static enum mt_status execute(u16 opcode, u32 modifier)
{
	struct command command = driver_recall(opcode);

	command.modifier = modifier;
	return driver_execute(&command);
}

/* Zero for a request that succeeded */
static u8 next_syndrome(void)
{
	u8 cqe[MT_ENTRY_BYTES];

	driver_run(0);
	assert_true(poll_completion(cqe));
	return cqe[MT_CQE_OPCODE] >= MT_CQE_ERROR ? cqe[MT_CQE_SYNDROME] : 0;
}

static u8 outcome(enum qp qp, const struct request *request)
{
	post_send(qp, request);
	return next_syndrome();
}

static void expect_no_completion(void)
{
	u8 cqe[MT_ENTRY_BYTES];

	driver_run(0);
	assert_false(poll_completion(cqe));
}

static void expect_event(u32 place, enum mt_event type, u32 number)
{
	const u8 *eqe = at(EQ_RING + place * MT_ENTRY_BYTES);

	driver_run(0);
	assert_int_equal(eqe[MT_ENTRY_OWNER], 0);
	assert_int_equal(eqe[MT_EQE_TYPE], type);
	assert_int_equal(get_unaligned_be32(eqe + MT_EQE_NUMBER), number);
}

static void every_qp_carries_a_message(void **state)
{
	const struct request receive = receive_request(MT_PAGE_BYTES);
	enum qp qp;

	(void)state;
	for (qp = QP0; qp < QPS; qp++) {
		const struct request send = send_request(qp, MT_SEND, SHCA_MAD_BYTES);
		u32 skipped = qp <= QP1 || qp == UD ? SHCA_GRH_BYTES : 0;

		memset(at(DATA + SOURCE), 'a' + (int)qp, SHCA_MAD_BYTES);
		post_receive(qp, &receive);
		assert_int_equal(outcome(qp, &send), 0);
		assert_int_equal(next_syndrome(), 0);
		assert_memory_equal(at(DATA + TARGET + skipped), at(DATA + SOURCE), SHCA_MAD_BYTES);
	}
}

static void bad_commands_get_their_status(void **state)
{
	static const struct {
		u16 opcode;
		u32 modifier;
		enum mt_status status;
	} rows[] = {
		{ 0x7ff, 0, MT_BAD_OPCODE },
		{ MT_INIT_HCA, 0, MT_BAD_SYSTEM_STATE },
		{ MT_INIT_IB, 2, MT_BAD_PARAMETER },
		{ MT_SW2HW_CQ, CQN, MT_BAD_RESOURCE_STATE },
		{ MT_SW2HW_CQ, 1, MT_BAD_RESOURCE },
		{ MT_SW2HW_EQ, 32, MT_BAD_INDEX },
		{ MT_HW2SW_CQ, CQN + 1, MT_BAD_RESOURCE_STATE },
		{ MT_SW2HW_MPT, DATA_REGION + 1, MT_BAD_INDEX },
		{ MT_WRITE_MTT, 511, MT_BAD_PARAMETER },
		{ MT_RST2INIT, FIRST_QPN, MT_BAD_QP_STATE },
		{ MT_INIT2RTR, FIRST_QPN + RC, MT_BAD_QP_STATE },
		{ MT_RTR2RTS, FIRST_QPN + QPS, MT_BAD_QP_STATE },
		{ MT_READ_MGM, 2, MT_BAD_INDEX },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++)
		assert_int_equal(execute(rows[i].opcode, rows[i].modifier), rows[i].status);
	every_qp_carries_a_message(state);
}

static void mailbox_outside_memory_fails_and_changes_nothing(void **state)
{
	struct command destroy = { MT_HW2SW_CQ, 0, CQN, 0, MEMORY_END - 1 };
	struct command create = driver_recall(MT_SW2HW_CQ);

	create.in = NOWHERE;
	assert_int_equal(driver_execute(&create), MT_INTERNAL_ERROR);
	assert_int_equal(driver_execute(&destroy), MT_INTERNAL_ERROR);
	every_qp_carries_a_message(state);
}

static void reset_forgets_everything(void **state)
{
	(void)state;
	driver_write(MT_REG_RESET, 1);
	assert_int_equal(execute(MT_QUERY_QP, FIRST_QPN), MT_BAD_SYSTEM_STATE);
	driver.logged = 0;
	driver_open();
	every_qp_carries_a_message(state);
}

static void malformed_wqes_fail(void **state)
{
	struct request request = send_request(UC, MT_SEND, 1);

	(void)state;
	request.units = MT_NEXT_UNITS;
	assert_int_equal(outcome(UC, &request), MT_LOCAL_QP_OPERATION);

	request = send_request(RC, MT_SEND, MT_DATA_INLINE | MT_UNIT_BYTES);
	assert_int_equal(outcome(RC, &request), MT_LOCAL_QP_OPERATION);

	request = send_request(RC_WITH_SRQ, 0x1f, 1);
	assert_int_equal(outcome(RC_WITH_SRQ, &request), MT_LOCAL_QP_OPERATION);

	request = send_request(UD, MT_SEND, 1);
	(driver.memfree ? request.bytes + MT_UNIT_BYTES : at(HEADERS))[3] = PD + 1;
	assert_int_equal(outcome(UD, &request), MT_LOCAL_QP_OPERATION);
}

static void translation_outside_memory_is_a_protection_error(void **state)
{
	const struct request request = send_request(RC, MT_WRITE, 1);
	struct command write = driver_recall(MT_WRITE_MTT);

	(void)state;
	put_unaligned_be64(NOWHERE | MT_MTT_PRESENT, write.inbox + 16);
	assert_int_equal(driver_execute(&write), MT_OK);
	assert_int_equal(outcome(RC, &request), MT_LOCAL_PROTECTION);
}

static void doorbell_of_another_process_is_ignored(void **state)
{
	(void)state;
	driver_ring(UAR + 1, MT_DOORBELL_SEND, QUEUES | MT_SEND, (FIRST_QPN + RC) << 8 | 1);
	expect_no_completion();
	every_qp_carries_a_message(state);
}

static void endless_chain_fails_its_qp(void **state)
{
	const u32 address = QUEUES + UC * MT_PAGE_BYTES + MT_PAGE_BYTES / 2;

	(void)state;
	put_unaligned_be64((u64)(address | MT_SEND) << 32 | 1, at(address));
	driver_ring(UAR, MT_DOORBELL_SEND, driver.memfree ? MT_SEND : address | MT_SEND,
		    (FIRST_QPN + UC) << 8 | 1);
	expect_event(0, MT_EVENT_QP_FATAL, FIRST_QPN + UC);
}

static void overrun_fails_the_cq_and_the_qp(void **state)
{
	const struct request request = send_request(UC, MT_WRITE, 1);
	u32 i;

	(void)state;
	for (i = 0; i < RING_ENTRIES; i++) {
		post_send(UC, &request);
		driver_run(0);
	}
	expect_event(0, MT_EVENT_CQ_ERROR, CQN);
	expect_event(1, MT_EVENT_QP_FATAL, FIRST_QPN + UC);
}

static void late_arming_still_notifies_once(void **state)
{
	const struct request request = send_request(UC, MT_WRITE, 1);

	(void)state;
	post_send(UC, &request);
	driver_run(0);
	assert_int_equal(driver.interrupts, 0);
	driver_ring(UAR, MT_DOORBELL_CQ, ARM_CQ, 0);
	driver_ring(UAR, MT_DOORBELL_CQ, ARM_CQ, 0);
	expect_event(0, MT_EVENT_COMPLETION, CQN);
	assert_int_equal(at(EQ_RING)[MT_ENTRY_BYTES + MT_ENTRY_OWNER], MT_OWNED_BY_CARD);
	assert_int_equal(driver.interrupts, 1);
}

static void events_wait_for_room_in_their_queue(void **state)
{
	u32 token;

	(void)state;
	for (token = 0; token < RING_ENTRIES + 1; token++) {
		driver_write(MT_REG_HCR + MT_HCR_TOKEN, token << 16);
		driver_write(MT_REG_HCR + MT_HCR_CONTROL, MT_HCR_GO | MT_HCR_EVENT | MT_NOP);
	}
	expect_event(0, MT_EVENT_COMMAND, 0);
	driver_write(MT_REG_EQ_CONSUMERS + 8 * EQN, RING_ENTRIES - 1);
	expect_event(0, MT_EVENT_COMMAND, RING_ENTRIES);
}

static void receive_posted_after_a_failure_is_flushed(void **state)
{
	const struct request receive = receive_request(1);

	(void)state;
	assert_int_equal(execute(MT_2ERR, FIRST_QPN + RC), MT_OK);
	expect_no_completion();
	post_receive(RC, &receive);
	driver_run(10 * MS);
	assert_int_equal(next_syndrome(), MT_FLUSHED);
}

static void command_does_not_overtake_a_doorbell(void **state)
{
	const struct request request = send_request(UC, MT_WRITE, 1);

	(void)state;
	post_send(UC, &request);
	assert_int_equal(execute(MT_2ERR, FIRST_QPN + UC), MT_OK);
	assert_int_equal(next_syndrome(), 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	static const struct CMUnitTest cases[] = {
		CASE(every_qp_carries_a_message),
		CASE(bad_commands_get_their_status),
		CASE(mailbox_outside_memory_fails_and_changes_nothing),
		CASE(reset_forgets_everything),
		CASE(malformed_wqes_fail),
		CASE(translation_outside_memory_is_a_protection_error),
		CASE(doorbell_of_another_process_is_ignored),
		CASE(endless_chain_fails_its_qp),
		CASE(overrun_fails_the_cq_and_the_qp),
		CASE(late_arming_still_notifies_once),
		CASE(events_wait_for_room_in_their_queue),
		CASE(receive_posted_after_a_failure_is_flushed),
		CASE(command_does_not_overtake_a_doorbell),
	};

	for (variant = 0; argc == 2 && variant < VARIANTS; variant++)
		if (!strcmp(argv[1], mt_variants[variant].name))
			return !!cmocka_run_group_tests(cases, NULL, NULL);
	errx(EXIT_FAILURE, "usage: card_test mt23108|mt25208|mt25204");
}
