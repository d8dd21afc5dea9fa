// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What softhca's provider refuses at once, and what then becomes of the rest of a list or batch. */
#include <errno.h>
#include <stdlib.h>

#include "../support/extended.h"
#include "cases.h"

static void too_many_entries(struct request *r)
{
	r->wr.num_sge = MAX_SGE + 1;
}

static void negative_entries(struct request *r)
{
	r->wr.num_sge = -1;
}

static void too_much_inline(struct request *r)
{
	r->wr.send_flags |= IBV_SEND_INLINE;
	r->local[0].length = r->from->init.cap.max_inline_data + 1;
}

static void no_address_handle(struct request *r)
{
	r->wr.wr.ud.ah = NULL;
}

static void inline_sum_overflows(struct request *r)
{
	r->wr.send_flags |= IBV_SEND_INLINE;
	r->wr.num_sge = 2;
	r->local[1] = r->local[0];
	r->local[1].length = UINT32_MAX;
}

static void foreign_opcode(struct request *r)
{
	r->wr.opcode = IBV_WR_RDMA_READ;
}

static void unknown_opcode(struct request *r)
{
	r->wr.opcode = 32 + IBV_WR_SEND;
}

static void inline_atomic(struct request *r)
{
	r->wr.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
	r->wr.send_flags |= IBV_SEND_INLINE;
}

static void no_window(struct request *r)
{
	r->wr.opcode = IBV_WR_BIND_MW;
}

#define FLAW(function, type)                \
	{                                   \
#function, type, (function) \
	}

static const struct flaw {
	const char *name;
	enum ibv_qp_type type;
	void (*spoil)(struct request *r);
} flaws[] = {
	FLAW(too_many_entries, IBV_QPT_RC),
	FLAW(negative_entries, IBV_QPT_RC),
	FLAW(too_much_inline, IBV_QPT_RC),
	FLAW(no_address_handle, IBV_QPT_UD),
	FLAW(no_window, IBV_QPT_RC),
}, list_flaws[] = {
	FLAW(inline_sum_overflows, IBV_QPT_RC),
	FLAW(foreign_opcode, IBV_QPT_UC),
	FLAW(unknown_opcode, IBV_QPT_RC),
	FLAW(inline_atomic, IBV_QPT_RC),
};

static void connect_own(struct pair *p, enum ibv_qp_type type, bool extended)
{
	port_need_own_provider(p->a.port);
	if (extended)
		extended_enable(&p->a, type);
	pair_connect(p, type);
}

static struct request *make_requests(struct end *from, enum ibv_wr_opcode opcode, size_t count)
{
	struct request *list = own(OBJECT_HEAP, calloc(count, sizeof(*list)));

	for (size_t i = 0; i < count; i++)
		list[i] = request(from, opcode, i * 128, 100);
	return list;
}

/* Nothing else may run before this, or leave its mark in memory. */
static void expect_only_new_work_to_run(struct pair *p)
{
	transfer(&p->a, IBV_WR_SEND, BUFFER_SIZE - 100, 100);
}

static void list_stops_at_a_bad_request(struct pair *p)
{
	const struct flaw *flaw = p->row;
	struct request *list;
	size_t bad = 0;

	connect_own(p, flaw->type, false);
	list = make_requests(&p->a, IBV_WR_SEND, 3);
	flaw->spoil(&list[1]);
	post_receive(&list[0]);
	assert_int_equal(try_post_sends(list, 3, &bad), EINVAL);
	assert_int_equal(bad, 1);
	complete(&list[0]);
	expect_only_new_work_to_run(p);
}

static void batch_with_a_bad_request_posts_nothing(struct pair *p)
{
	const struct flaw *flaw = p->row;
	struct request *list;

	connect_own(p, flaw->type, true);
	list = make_requests(&p->a, IBV_WR_SEND, 3);
	flaw->spoil(&list[1]);
	assert_int_equal(try_post_sends(list, 3, NULL), EINVAL);
	expect_only_new_work_to_run(p);
}

static void list_stops_where_the_queue_is_full(struct pair *p)
{
	struct request *list;
	size_t depth, bad = 0;

	connect_own(p, IBV_QPT_RC, false);
	depth = p->a.init.cap.max_send_wr;
	list = make_requests(&p->a, IBV_WR_RDMA_WRITE, depth + 2);
	assert_int_equal(try_post_sends(list, depth + 2, &bad), ENOMEM);
	assert_int_equal(bad, depth);
	for (size_t i = 0; i < depth; i++)
		complete(&list[i]);
	expect_only_new_work_to_run(p);
}

static void batch_too_long_for_the_queue_harms_no_earlier_request(struct pair *p)
{
	struct request *list, waiting;
	size_t depth;

	connect_own(p, IBV_QPT_RC, true);
	depth = p->a.init.cap.max_send_wr;
	waiting = request(&p->a, IBV_WR_SEND, BUFFER_SIZE / 2, 100);
	post_send(&waiting);
	list = make_requests(&p->a, IBV_WR_RDMA_WRITE, depth + 2);
	assert_int_equal(try_post_sends(list, depth, NULL), ENOMEM);
	assert_int_equal(try_post_sends(list, depth + 2, NULL), ENOMEM);
	assert_ok(try_post_sends(list, depth - 1, NULL));
	post_receive(&waiting);
	complete(&waiting);
	for (size_t i = 0; i < depth - 1; i++)
		complete(&list[i]);
	expect_only_new_work_to_run(p);
}

static void aborted_and_empty_batches_post_nothing(struct pair *p)
{
	struct ibv_qp_ex *qp;
	struct request r;

	connect_own(p, IBV_QPT_RC, true);
	qp = ibv_qp_to_qp_ex(p->a.qp);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	r.wr.sg_list = r.local;
	ibv_wr_start(qp);
	extended_build(qp, &r.wr);
	ibv_wr_abort(qp);
	ibv_wr_start(qp);
	assert_ok(ibv_wr_complete(qp));
	expect_only_new_work_to_run(p);
}

static void list_before_rts_is_refused_from_its_start(struct pair *p)
{
	size_t bad = 2;

	port_need_own_provider(p->a.port);
	pair_create_qps(p, IBV_QPT_RC);
	assert_int_equal(try_post_sends(make_requests(&p->a, IBV_WR_SEND, 3), 3, &bad), EINVAL);
	assert_int_equal(bad, 0);
	pair_reconnect(p);
	expect_only_new_work_to_run(p);
}

static void receive_list_stops_at_a_bad_request_or_a_full_queue(struct pair *p)
{
	struct ibv_recv_wr *list, *bad;
	size_t depth;

	connect_own(p, IBV_QPT_RC, false);
	depth = p->a.init.cap.max_recv_wr;
	list = own(OBJECT_HEAP, calloc(depth + 2, sizeof(*list)));
	for (size_t i = 0; i <= depth; i++)
		list[i] = (struct ibv_recv_wr){ .wr_id = i, .next = &list[i + 1] };
	list[1].num_sge = -1;
	assert_int_equal(ibv_post_recv(p->a.qp, list, &bad), EINVAL);
	assert_ptr_equal(bad, &list[1]);
	list[1].num_sge = 0;
	assert_int_equal(ibv_post_recv(p->a.qp, &list[1], &bad), ENOMEM);
	assert_ptr_equal(bad, &list[depth]);

	end_move(&p->a, IBV_QPS_ERR);
	for (size_t i = 0; i < depth; i++)
		expect_completion(p->a.recv_cq, i, IBV_WC_WR_FLUSH_ERR);
	expect_no_completion(p->a.recv_cq);
}

static void qp_with_an_srq_takes_no_receives(struct pair *p)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_recv_wr wr = {}, *bad;

	p->a.init.srq = own(OBJECT_SRQ, ibv_create_srq(p->a.pd, &init));
	connect_own(p, IBV_QPT_RC, false);
	assert_int_equal(ibv_post_recv(p->a.qp, &wr, &bad), EINVAL);
	assert_ptr_equal(bad, &wr);
}

static void inline_list_of_every_length_is_joined(struct pair *p)
{
	struct ibv_qp_ex *qp;

	connect_own(p, IBV_QPT_RC, true);
	qp = ibv_qp_to_qp_ex(p->a.qp);
	for (size_t length = 0; length <= MAX_INLINE; length += length < 40 ? 1 : 27) {
		struct request r = request(&p->a, IBV_WR_SEND, length * (MAX_INLINE + 1), length);
		uint8_t *data = p->a.buffer + r.wr.wr_id;
		const struct ibv_data_buf pieces[] = {
			{ data, length / 3 },
			{ NULL, 0 },
			{ data + length / 3, length - length / 3 },
		};

		post_receive(&r);
		ibv_wr_start(qp);
		qp->wr_id = r.wr.wr_id;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_send(qp);
		ibv_wr_set_inline_data_list(qp, COUNT_OF(pieces), pieces);
		assert_ok(ibv_wr_complete(qp));
		complete(&r);
	}
	verify(&p->a);
}

/* The queue has two slots, so the third request finds the first one's address in its own. */
static void datagram_without_an_address_goes_nowhere(struct pair *p)
{
	struct ibv_qp_ex *qp;

	p->a.init.cap.max_send_wr = 1;
	connect_own(p, IBV_QPT_UD, true);
	transfer(&p->a, IBV_WR_SEND, 0, 100);
	transfer(&p->a, IBV_WR_SEND, 0, 100);
	qp = ibv_qp_to_qp_ex(p->a.qp);
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	assert_ok(ibv_wr_complete(qp));
	assert_int_not_equal(next_completion(p->a.send_cq).status, IBV_WC_SUCCESS);
}

const struct verbs_case posting_cases[] = {
	CASE_PER_ROW(list_stops_at_a_bad_request, flaws),
	CASE_PER_ROW(list_stops_at_a_bad_request, list_flaws),
	CASE_PER_ROW(batch_with_a_bad_request_posts_nothing, flaws),
	CASE(list_stops_where_the_queue_is_full),
	CASE(batch_too_long_for_the_queue_harms_no_earlier_request),
	CASE(aborted_and_empty_batches_post_nothing),
	CASE(list_before_rts_is_refused_from_its_start),
	CASE(receive_list_stops_at_a_bad_request_or_a_full_queue),
	CASE(qp_with_an_srq_takes_no_receives),
	CASE(inline_list_of_every_length_is_joined),
	CASE(datagram_without_an_address_goes_nowhere),
	{ 0 },
};
