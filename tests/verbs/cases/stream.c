// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Pipelined random traffic. These cases must also hold on a faulty link. */
#include <string.h>

#include "cases.h"

#define ROUNDS 8
#define SLOT   8192
#define SLOTS  (BUFFER_SIZE / SLOT)
/* 134 ms: a lost last packet costs one time-out. */
#define STREAM_TIMEOUT 15
#define STRAGGLER_MS   100

static const enum ibv_wr_opcode reliable_opcodes[] = {
	IBV_WR_SEND,
	IBV_WR_SEND_WITH_IMM,
	IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ,
	IBV_WR_ATOMIC_FETCH_AND_ADD,
	IBV_WR_ATOMIC_CMP_AND_SWP,
};

static void renew_memory(struct end *end)
{
	fill_random(end->buffer, BUFFER_SIZE);
	memcpy(end->model, end->buffer, BUFFER_SIZE);
}

/* An atomic that ran twice would return the wrong value, or leave one. */
static struct request random_request(struct end *from, size_t offset, uint32_t *seed)
{
	enum ibv_wr_opcode opcode =
		reliable_opcodes[next_random(seed) % COUNT_OF(reliable_opcodes)];
	struct request r;

	if (opcode != IBV_WR_ATOMIC_FETCH_AND_ADD && opcode != IBV_WR_ATOMIC_CMP_AND_SWP)
		return request(from, opcode, offset, next_random(seed) % SLOT);
	r = request(from, opcode, offset, sizeof(uint64_t));
	r.wr.wr.atomic.compare_add = load_word(from->peer, offset);
	r.wr.wr.atomic.swap = next_random(seed);
	return r;
}

static void connect_for_streaming(struct pair *p)
{
	p->a.attr.timeout = port_timeout(p->a.port, STREAM_TIMEOUT);
	p->b.attr.timeout = port_timeout(p->b.port, STREAM_TIMEOUT);
	/* The stream crosses the PSN wrap. */
	p->a.attr.sq_psn = 0xffffc0;
	pair_connect(p, IBV_QPT_RC);
}

static void rc_mix_in_both_directions_arrives_once_in_order(struct pair *p)
{
	struct request requests[SLOTS];
	uint32_t seed = 2005;

	connect_for_streaming(p);
	for (int round = 0; round < 2 * ROUNDS; round++) {
		renew_memory(&p->a);
		renew_memory(&p->b);
		for (size_t i = 0; i < SLOTS; i++) {
			requests[i] = random_request(i % 2 ? &p->b : &p->a, i * SLOT, &seed);
			post(&requests[i]);
		}
		for (size_t i = 0; i < SLOTS; i++)
			complete(&requests[i]);
		verify(&p->a);
	}
	expect_no_completion(p->a.send_cq);
	expect_no_completion(p->b.recv_cq);
}

static const struct operation long_messages[] = {
	{ "send", IBV_QPT_RC, IBV_WR_SEND },
	{ "write", IBV_QPT_RC, IBV_WR_RDMA_WRITE },
	{ "read", IBV_QPT_RC, IBV_WR_RDMA_READ },
};

static void rc_long_messages_arrive_intact(struct pair *p)
{
	const struct operation *op = p->row;

	connect_for_streaming(p);
	for (size_t round = 0; round < ROUNDS / 2; round++)
		transfer(&p->a, op->opcode, round, BUFFER_SIZE - 2 * round);
}

static const struct operation unreliable[] = {
	{ "uc", IBV_QPT_UC, IBV_WR_SEND_WITH_IMM },
	{ "ud", IBV_QPT_UD, IBV_WR_SEND_WITH_IMM },
};

/* Sends @r's bytes from the slot that its immediate data names. */
static void send_slots(struct request *r)
{
	for (size_t slot = 0; slot < SLOTS; slot++) {
		r->local[0].addr = address_of(r->from, slot * SLOT);
		r->wr.imm_data = htobe32(slot);
		post_send(r);
		expect_sent(r);
	}
}

static void unreliable_messages_arrive_whole_or_not_at_all(struct pair *p)
{
	const struct operation *op = p->row;
	const uint32_t length = op->type == IBV_QPT_UD ? 1001 : 3001;
	size_t delivered = 0;
	struct request r;
	struct ibv_wc wc;

	pair_connect(p, op->type);
	for (size_t slot = 0; slot < 2UL * SLOTS; slot++) {
		r = request(&p->a, op->opcode, slot * SLOT / 2, length);
		post_receive(&r);
	}
	send_slots(&r);
	send_slots(&r);
	while (poll_within(p->b.recv_cq, &wc, delivered ? STRAGGLER_MS : PATIENCE_MS)) {
		size_t slot = be32toh(wc.imm_data);

		assert_int_equal(wc.status, IBV_WC_SUCCESS);
		assert_int_equal(wc.byte_len, length + (op->type == IBV_QPT_UD) * GRH_SIZE);
		assert_in_range(slot, 0, SLOTS - 1);
		assert_memory_equal(p->b.buffer + wc.wr_id, p->a.buffer + slot * SLOT, length);
		delivered++;
	}
	assert_int_not_equal(delivered, 0);
}

const struct verbs_case stream_cases[] = {
	CASE(rc_mix_in_both_directions_arrives_once_in_order),
	CASE_PER_ROW(rc_long_messages_arrive_intact, long_messages),
	CASE_PER_ROW(unreliable_messages_arrive_whole_or_not_at_all, unreliable),
	{ 0 },
};
