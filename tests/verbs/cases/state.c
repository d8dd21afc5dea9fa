// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP does in each state, and the transitions between them. */
#include <errno.h>

#include "cases.h"

static const struct operation transports[] = {
	{ "rc", IBV_QPT_RC, IBV_WR_SEND },
	{ "uc", IBV_QPT_UC, IBV_WR_SEND },
	{ "ud", IBV_QPT_UD, IBV_WR_SEND },
};

static const struct operation connected[] = {
	{ "rc", IBV_QPT_RC, IBV_WR_SEND },
	{ "uc", IBV_QPT_UC, IBV_WR_SEND },
};

static const struct operation unreliable[] = {
	{ "uc", IBV_QPT_UC, IBV_WR_SEND },
	{ "ud", IBV_QPT_UD, IBV_WR_SEND },
};

static enum ibv_qp_type row_type(const struct pair *p)
{
	return ((const struct operation *)p->row)->type;
}

static void query_returns_what_was_set(struct pair *p)
{
	const struct ibv_qp_attr *set = &p->a.attr;
	struct ibv_qp_attr got;

	p->a.attr.retry_cnt = 5;
	p->a.attr.rnr_retry = 3;
	p->a.attr.max_rd_atomic = 4;
	pair_connect(p, IBV_QPT_RC);
	got = query_qp(p->a.qp);
	assert_int_equal(got.qp_state, IBV_QPS_RTS);
	assert_int_equal(got.path_mtu, set->path_mtu);
	assert_int_equal(got.dest_qp_num, set->dest_qp_num);
	assert_int_equal(got.sq_psn, set->sq_psn);
	assert_int_equal(got.rq_psn, set->rq_psn);
	assert_int_equal(got.timeout, set->timeout);
	assert_int_equal(got.retry_cnt, set->retry_cnt);
	assert_int_equal(got.rnr_retry, set->rnr_retry);
	assert_int_equal(got.min_rnr_timer, set->min_rnr_timer);
	assert_int_equal(got.max_rd_atomic, set->max_rd_atomic);
	assert_int_equal(got.max_dest_rd_atomic, set->max_dest_rd_atomic);
	assert_int_equal(got.qp_access_flags & REMOTE_ACCESS, REMOTE_ACCESS);
	assert_true(got.cap.max_send_wr >= QUEUE_DEPTH);
	assert_true(got.cap.max_inline_data >= MAX_INLINE);
	if (set->ah_attr.is_global)
		assert_memory_equal(&got.ah_attr.grh.dgid, &p->b.port->gid, 16);
	else
		assert_int_equal(got.ah_attr.dlid, p->b.port->attr.lid);
}

static void states_cannot_be_skipped(struct pair *p)
{
	pair_create_qps(p, row_type(p));
	for (enum ibv_qp_state state = IBV_QPS_RESET; state < IBV_QPS_RTS; state++) {
		assert_int_equal(end_try_move(&p->a, state + 2), EINVAL);
		expect_state(p->a.qp, state);
		end_move(&p->a, state + 1);
	}
}

static void refused_modify_changes_nothing(struct pair *p)
{
	enum ibv_mtu mtu = p->a.attr.path_mtu;

	pair_create_qps(p, IBV_QPT_RC);
	end_bring_up(&p->a, IBV_QPS_INIT);
	p->a.attr.path_mtu = IBV_MTU_4096 + 1;
	assert_int_equal(end_try_move(&p->a, IBV_QPS_RTR), EINVAL);
	expect_state(p->a.qp, IBV_QPS_INIT);
	p->a.attr.path_mtu = mtu;
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTS);
	transfer(&p->a, IBV_WR_SEND, 0, 5000);
}

static void send_before_rts_is_refused_and_forgotten(struct pair *p)
{
	struct request r;

	pair_create_qps(p, row_type(p));
	end_bring_up(&p->b, IBV_QPS_RTS);
	end_bring_up(&p->a, IBV_QPS_RTR);
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	assert_int_not_equal(try_post_send(&r), 0);
	end_move(&p->a, IBV_QPS_RTS);
	transfer(&p->a, IBV_WR_SEND, 4096, 200);
}

static void init_queues_receives_but_takes_no_packet(struct pair *p)
{
	struct request r;

	pair_create_qps(p, IBV_QPT_RC);
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_INIT);
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	post(&r);
	expect_no_completion(p->b.recv_cq);
	end_move(&p->b, IBV_QPS_RTR);
	complete(&r);
	verify(&p->a);
}

static void first_packet_in_rtr_establishes_communication(struct pair *p)
{
	pair_create_qps(p, row_type(p));
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTR);
	transfer(&p->a, IBV_WR_SEND, 0, 5000);
	expect_event(p->b.context, IBV_EVENT_COMM_EST, p->b.qp);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	expect_no_event(p->b.context);
	expect_state(p->b.qp, IBV_QPS_RTR);
}

static void communication_is_established_before_it_fails(struct pair *p)
{
	struct request r;

	pair_create_qps(p, IBV_QPT_RC);
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTR);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	r.wr.wr.rdma.rkey = ~r.wr.wr.rdma.rkey;
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_COMM_EST, p->b.qp);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
}

static void sqd_holds_sends_and_still_receives(struct pair *p)
{
	struct request r;

	pair_connect(p, row_type(p));
	end_move(&p->a, IBV_QPS_SQD);
	expect_event(p->a.context, IBV_EVENT_SQ_DRAINED, p->a.qp);
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	post(&r);
	expect_no_completion(p->a.send_cq);
	transfer(&p->b, IBV_WR_SEND, 4096, 100);
	expect_state(p->a.qp, IBV_QPS_SQD);
	end_move(&p->a, IBV_QPS_RTS);
	complete(&r);
	verify(&p->a);
}

static void sqd_drains_only_after_the_message_in_flight(struct pair *p)
{
	struct request started, held;

	pair_connect(p, IBV_QPT_RC);
	started = request(&p->a, IBV_WR_SEND, 0, 5000);
	held = request(&p->a, IBV_WR_RDMA_WRITE, 8192, 100);
	post_send(&started);
	expect_no_completion(p->a.send_cq);
	end_move(&p->a, IBV_QPS_SQD);
	post(&held);
	expect_no_event(p->a.context);
	assert_true(query_qp(p->a.qp).sq_draining);

	post_receive(&started);
	complete(&started);
	expect_event(p->a.context, IBV_EVENT_SQ_DRAINED, p->a.qp);
	assert_false(query_qp(p->a.qp).sq_draining);
	expect_no_completion(p->a.send_cq);
	verify(&p->a);

	end_move(&p->a, IBV_QPS_RTS);
	complete(&held);
	verify(&p->a);
}

static void sqd_event_comes_only_on_request(struct pair *p)
{
	pair_connect(p, IBV_QPT_RC);
	p->a.attr.en_sqd_async_notify = 0;
	end_move(&p->a, IBV_QPS_SQD);
	expect_no_event(p->a.context);
	expect_state(p->a.qp, IBV_QPS_SQD);
}

static void sqe_flushes_sends_receives_on_and_recovers(struct pair *p)
{
	struct request bad, flushed;

	pair_connect(p, row_type(p));
	bad = request(&p->a, IBV_WR_SEND, 0, 100);
	bad.local[0].lkey ^= 1;
	post_send(&bad);
	expect_send_status(&bad, IBV_WC_LOC_PROT_ERR);
	expect_state(p->a.qp, IBV_QPS_SQE);
	flushed = request(&p->a, IBV_WR_SEND, 1, 100);
	post_send(&flushed);
	expect_send_status(&flushed, IBV_WC_WR_FLUSH_ERR);
	transfer(&p->b, IBV_WR_SEND, 0, 100);
	end_move(&p->a, IBV_QPS_RTS);
	transfer(&p->a, IBV_WR_SEND, 0, 100);
}

/* Queues unsignalled sends and receives on @end, with IDs from 0. */
static void queue_work(struct end *end, size_t count)
{
	for (size_t id = 0; id < count; id++) {
		struct request out = request(end, IBV_WR_SEND, id, 100);
		struct request in = request(end->peer, IBV_WR_SEND, id, 100);

		out.wr.send_flags = 0;
		post_send(&out);
		post_receive(&in);
	}
}

static void expect_flushed(struct end *end, size_t count)
{
	for (size_t id = 0; id < count; id++) {
		expect_completion(end->send_cq, id, IBV_WC_WR_FLUSH_ERR);
		expect_completion(end->recv_cq, id, IBV_WC_WR_FLUSH_ERR);
	}
	expect_no_completion(end->send_cq);
	expect_no_completion(end->recv_cq);
}

static void error_flushes_each_request_once_in_order(struct pair *p)
{
	pair_connect(p, IBV_QPT_RC);
	queue_work(&p->a, QUEUE_DEPTH);
	end_move(&p->a, IBV_QPS_ERR);
	expect_flushed(&p->a, QUEUE_DEPTH);
	expect_no_event(p->a.context);
}

static void error_flushes_requests_posted_later(struct pair *p)
{
	pair_connect(p, row_type(p));
	end_move(&p->a, IBV_QPS_ERR);
	queue_work(&p->a, 3);
	expect_flushed(&p->a, 3);
}

/* No send follows, so nothing tells the device to look at the ring. */
static void error_flushes_a_lone_late_receive(struct pair *p)
{
	struct request r;

	pair_connect(p, IBV_QPT_RC);
	end_move(&p->b, IBV_QPS_ERR);
	expect_no_completion(p->b.recv_cq);
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	post_receive(&r);
	expect_recv_status(&r, IBV_WC_WR_FLUSH_ERR);
}

static void reset_discards_queued_work(struct pair *p)
{
	pair_connect(p, IBV_QPT_RC);
	queue_work(&p->a, 5);
	end_move(&p->a, IBV_QPS_RESET);
	expect_no_completion(p->a.send_cq);
	p->a.attr.sq_psn = 0x700000;
	pair_reconnect(p);
	transfer(&p->a, IBV_WR_SEND, 4096, 5000);
	transfer(&p->b, IBV_WR_SEND, 4096, 5000);
}

static void qp_is_reusable_after_error(struct pair *p)
{
	pair_connect(p, row_type(p));
	for (int round = 0; round < 3; round++) {
		transfer(&p->a, IBV_WR_SEND, 0, 1000);
		transfer(&p->b, IBV_WR_SEND, 0, 1000);
		end_move(&p->a, IBV_QPS_ERR);
		assert_int_equal(end_try_move(&p->a, IBV_QPS_RTS), EINVAL);
		p->a.attr.sq_psn += 0x1000;
		pair_reconnect(p);
	}
}

static void busy_qp_can_be_destroyed(struct pair *p)
{
	pair_connect(p, IBV_QPT_RC);
	queue_work(&p->a, QUEUE_DEPTH);
	assert_ok(destroy(p->a.qp));
	assert_ok(destroy(p->a.send_cq));
	assert_ok(destroy(p->a.mr));
}

const struct verbs_case state_cases[] = {
	CASE(query_returns_what_was_set),
	CASE_PER_ROW(states_cannot_be_skipped, transports),
	CASE(refused_modify_changes_nothing),
	CASE_PER_ROW(send_before_rts_is_refused_and_forgotten, transports),
	CASE(init_queues_receives_but_takes_no_packet),
	CASE_PER_ROW(first_packet_in_rtr_establishes_communication, connected),
	CASE(communication_is_established_before_it_fails),
	CASE_PER_ROW(sqd_holds_sends_and_still_receives, transports),
	CASE(sqd_drains_only_after_the_message_in_flight),
	CASE(sqd_event_comes_only_on_request),
	CASE_PER_ROW(sqe_flushes_sends_receives_on_and_recovers, unreliable),
	CASE(error_flushes_each_request_once_in_order),
	CASE_PER_ROW(error_flushes_requests_posted_later, transports),
	CASE(error_flushes_a_lone_late_receive),
	CASE(reset_discards_queued_work),
	CASE_PER_ROW(qp_is_reusable_after_error, transports),
	CASE(busy_qp_can_be_destroyed),
	{ 0 },
};
