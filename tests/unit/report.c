// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reports of errors: their sentences, and which of them the journal keeps. */
#include "rig.h"

static void expect_sentence(const char *expected)
{
	char sentence[SHCA_SENTENCE_BYTES];

	shca_report_explain(&shca_journal_at(&rig.adapter->journal, 0)->report, sentence);
	assert_string_equal(sentence, expected);
}

static void refuse_write(u64 va, u32 length, const char *format)
{
	char expected[SHCA_SENTENCE_BYTES];

	start(SHCA_RC);
	INJECT(.opcode = SHCA_OP_WRITE_ONLY, .va = va, .rkey = rig.key, .length = length,
	       .dma_length = length);
	expect_ack(SHCA_AETH_NAK_ACCESS, 0);
	expect_event(SHCA_EVENT_ACCESS_ERROR);
	snprintf(expected, sizeof(expected), format, rig.key);
	expect_sentence(expected);
}

TEST(a_write_past_the_end_is_told_by_how_much)
{
	refuse_write(
		VA + REGION_BYTES - 56, 256,
		"QP 17 refused a WRITE of 256 bytes at 0x2ffc8: the MR for rkey 0x%x ends 200 bytes earlier");
}

TEST(a_write_before_the_start_is_told_by_how_much)
{
	refuse_write(
		VA - 3, 8,
		"QP 17 refused a WRITE of 8 bytes at 0xfffd: the MR for rkey 0x%x starts 3 bytes later");
}

TEST(a_forced_rnr_nak_leaves_the_receive_posted)
{
	start(SHCA_RC);
	post_receive(MTU);
	rig.qp->engine.forced = SHCA_FAULT_NOT_READY;
	inject_data(SHCA_OP_SEND_ONLY, 0, 12);
	expect_ack(RNR_NAK, 0);
	expect_sentence("QP 17 refused a SEND of 12 bytes: a fault rule has forced an RNR NAK");
	rig.qp->engine.forced = SHCA_OK;
	inject_data(SHCA_OP_SEND_ONLY, 0, 12);
	expect_ack(ACK, 0);
	expect_received(0, SHCA_WC_SUCCESS);
}

TEST(every_cause_has_a_whole_reason_of_its_own)
{
	static char sentences[SHCA_FIRST_STATISTIC][SHCA_SENTENCE_BYTES];
	u32 cause, other;

	for (cause = 1; cause < SHCA_FIRST_STATISTIC; cause++) {
		const struct shca_report report = {
			.cause = cause,
			.subject = SHCA_QP_ABANDONED,
			.qpn = SHCA_24_BITS,
			.key = ~0U,
			.operation = "a fast registration",
			.length = ~0ULL,
			.addr = ~0ULL,
			.found = SHCA_QPS_ERROR,
			.wanted = ~0ULL,
		};

		shca_report_explain(&report, sentences[cause]);
		assert_null(strstr(sentences[cause], "(null)"));
		assert_true(strlen(sentences[cause]) < SHCA_SENTENCE_BYTES - 1);
		for (other = 1; other < cause; other++)
			assert_string_not_equal(sentences[cause], sentences[other]);
	}
}

static void add(struct shca_journal *journal, enum shca_counter cause, u32 qpn, u64 time)
{
	const struct shca_report report = {
		.cause = cause, .subject = SHCA_QP_REFUSED, .qpn = qpn, .found = time
	};

	shca_journal_add(journal, &report, time);
}

TEST(a_repeat_keeps_the_first_values_and_the_last_time)
{
	struct shca_journal journal = {};

	add(&journal, SHCA_NO_RECEIVE, 1, 10);
	add(&journal, SHCA_NO_RECEIVE, 2, 20);
	add(&journal, SHCA_FLUSHED, 1, 25);
	add(&journal, SHCA_NO_RECEIVE, 1, 30);
	assert_int_equal(journal.count, 2);
	assert_int_equal(shca_journal_at(&journal, 0)->count, 2);
	assert_int_equal(shca_journal_at(&journal, 0)->time, 30);
	assert_int_equal(shca_journal_at(&journal, 0)->report.found, 10);
	assert_int_equal(shca_journal_at(&journal, 1)->report.qpn, 2);
}

TEST(routine_errors_do_not_crowd_out_a_fatal_one)
{
	struct shca_journal journal = {};
	u32 i;

	add(&journal, SHCA_RKEY_BOUNDS, 7, 0);
	for (i = 1; i <= 100; i++)
		add(&journal, SHCA_OUT_OF_SEQUENCE, i, i);
	assert_int_equal(journal.count, SHCA_JOURNAL_ENTRIES);
	assert_int_equal(shca_journal_at(&journal, 0)->report.qpn, 100);
	assert_int_equal(shca_journal_at(&journal, SHCA_JOURNAL_ENTRIES - 1)->report.cause,
			 SHCA_RKEY_BOUNDS);
}
