// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* WQEs, most of them sound but for a few changes; doorbells; and scribbling on all that is shared. */
#include "../fuzz/input.h"
#include "driver.h"

static void send_one(struct input *input)
{
	static const u8 opcodes[] = { MT_SEND, MT_SEND_IMMEDIATE, MT_WRITE,	MT_WRITE_IMMEDIATE,
				      MT_READ, MT_COMPARE_SWAP,	  MT_FETCH_ADD, 0 };
	u8 choice = take(input, 1);
	enum qp qp = take(input, 1) % QPS;
	struct request request = send_request(qp, opcodes[choice % ARRAY_SIZE(opcodes)],
					      choice & 8 ? SHCA_MAD_BYTES : take_number(input));

	if (choice & 0x10)
		request.units = take(input, 1) & MT_NEXT_UNITS;
	if (choice & 0x20)
		take_edits(input, request.bytes, choice & 0x40 ? sizeof(request.bytes) : 80);
	if (choice & 0x80)
		take_edits(input, at(HEADERS), 72);
	post_send(qp, &request);
}

static void receive_one(struct input *input)
{
	enum qp qp = take(input, 1) % QPS;
	struct request request = receive_request(take_number(input));

	take_edits(input, request.bytes, RECEIVE_STRIDE);
	post_receive(qp, &request);
}

static void ring(struct input *input)
{
	static const u8 doorbells[] = { MT_DOORBELL_SEND, MT_DOORBELL_RECEIVE, MT_DOORBELL_CQ,
					MT_DOORBELL_EQ };
	u8 choice = take(input, 1), doorbell = doorbells[choice % ARRAY_SIZE(doorbells)];
	u32 qp = (choice >> 2) % QPS, words[2] = {};

	if (doorbell == MT_DOORBELL_CQ || doorbell == MT_DOORBELL_EQ) {
		words[0] = qp << 24 | (doorbell == MT_DOORBELL_CQ ? CQN : EQN);
	} else {
		words[0] = QUEUES + qp * MT_PAGE_BYTES + MT_SEND;
		words[1] = (choice & 0x80 ? SRQN : FIRST_QPN + qp) << 8 | 2;
	}
	take_edits(input, words, sizeof(words));
	driver_ring(UAR, doorbell, words[0], words[1]);
}

static void scribble(struct input *input)
{
	/* A mem-free card's translations are in the guest's memory. */
	static const u32 places[] = { RECORDS, DATA, ICM - ICM_START + TRANSLATIONS };
	u8 choice = take(input, 1);

	take_edits(input,
		   at(choice & 1 ? QUEUES + (choice >> 1) % (2 * QPS) * MT_PAGE_BYTES / 2 :
				   places[(choice >> 1) % ARRAY_SIZE(places)]),
		   64);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct input input = { bytes, size };
	u8 cqe[MT_ENTRY_BYTES];
	u32 steps;

	driver_start(take(&input, 1) % VARIANTS);
	driver_open();
	for (steps = 0; input.left && steps < 48; steps++) {
		u8 step = take(&input, 1);

		if (step < 0x60)
			send_one(&input);
		else if (step < 0x90)
			receive_one(&input);
		else if (step < 0xb0)
			ring(&input);
		else if (step < 0xc0)
			scribble(&input);
		else if (step < 0xd0)
			poll_completion(cqe);
		else
			driver_run(step < 0xf0 ? 0 : (step - 0xf0ULL) * 20 * MS);
	}
	driver_run(0);
	driver_stop();
	return 0;
}
