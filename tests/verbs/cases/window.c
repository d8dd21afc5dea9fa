// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows, which end b binds and end a reaches through. */
#include "../support/extended.h"
#include "cases.h"

#define START	4000
#define LENGTH	6000
#define BIND_ID 0xb1d

static const struct window_row {
	const char *name;
	enum ibv_mw_type type;
} types[] = {
	{ "type1", IBV_MW_TYPE_1 },
	{ "type2", IBV_MW_TYPE_2 },
};

struct window {
	struct ibv_mw *mw;
	struct ibv_mw_bind_info info;
};

/* The region beneath grants no remote access: only the window can. */
static struct window open_window(struct pair *p, enum ibv_mw_type type)
{
	const unsigned int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;
	struct window w = { .info = { .addr = address_of(&p->b, START),
				      .length = LENGTH,
				      .mw_access_flags = REMOTE_ACCESS } };

	if (!p->b.port->limits.max_mw)
		skip_case("the device has no memory windows");
	pair_connect(p, IBV_QPT_RC);
	w.info.mr = end_register(&p->b, 0, START + 2 * LENGTH, access);
	w.mw = own(OBJECT_MW, ibv_alloc_mw(p->b.pd, type));
	return w;
}

static int post_bind(struct end *end, struct window *w)
{
	struct ibv_mw_bind bind = { .wr_id = BIND_ID,
				    .send_flags = IBV_SEND_SIGNALED,
				    .bind_info = w->info };
	struct request r = request(end, IBV_WR_BIND_MW, BIND_ID, 0);
	int error;

	if (w->mw->type == IBV_MW_TYPE_1)
		return ibv_bind_mw(end->qp, w->mw, &bind);
	r.wr.bind_mw.mw = w->mw;
	r.wr.bind_mw.rkey = ibv_inc_rkey(w->mw->rkey);
	r.wr.bind_mw.bind_info = w->info;
	error = try_post_send(&r);
	w->mw->rkey = r.wr.bind_mw.rkey;
	return error;
}

static void bind_window(struct end *end, struct window *w)
{
	struct ibv_wc wc;

	assert_ok(post_bind(end, w));
	wc = expect_completion(end->send_cq, BIND_ID, IBV_WC_SUCCESS);
	assert_int_equal(wc.opcode, IBV_WC_BIND_MW);
}

static struct window bound_window(struct pair *p, enum ibv_mw_type type)
{
	struct window w = open_window(p, type);

	bind_window(&p->b, &w);
	return w;
}

static void expect_bind_refused(struct end *end, struct window *w)
{
	if (!post_bind(end, w))
		expect_completion(end->send_cq, BIND_ID, IBV_WC_MW_BIND_ERR);
}

static struct request through(struct end *from, uint32_t rkey, enum ibv_wr_opcode opcode,
			      size_t offset, uint32_t length)
{
	struct request r = request(from, opcode, offset, length);

	request_set_target(&r, address_of(from->peer, offset), rkey);
	return r;
}

static void expect_writable(struct end *from, uint32_t rkey, size_t offset)
{
	struct request r = through(from, rkey, IBV_WR_RDMA_WRITE, offset, 100);

	run(&r);
}

static void expect_unwritable(struct end *from, uint32_t rkey, size_t offset)
{
	struct request r = through(from, rkey, IBV_WR_RDMA_WRITE, offset, 100);

	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	verify(from);
}

static void invalidate_locally(struct end *end, uint32_t rkey)
{
	struct request r = request(end, IBV_WR_LOCAL_INV, 0, 0);

	r.wr.invalidate_rkey = rkey;
	run(&r);
}

static enum ibv_mw_type row_type(const struct pair *p)
{
	return ((const struct window_row *)p->row)->type;
}

static void grants_write_read_and_atomic(struct pair *p)
{
	uint32_t rkey = bound_window(p, row_type(p)).mw->rkey;
	struct request requests[] = {
		through(&p->a, rkey, IBV_WR_RDMA_READ, START + 3000, 3000),
		through(&p->a, rkey, IBV_WR_RDMA_WRITE, START, LENGTH),
		through(&p->a, rkey, IBV_WR_ATOMIC_FETCH_AND_ADD, START, 8),
	};

	for (size_t i = 0; i < COUNT_OF(requests); i++)
		run(&requests[i]);
}

static void grants_nothing_before_its_start(struct pair *p)
{
	expect_unwritable(&p->a, bound_window(p, row_type(p)).mw->rkey, START - 1);
}

static void grants_nothing_past_its_end(struct pair *p)
{
	expect_unwritable(&p->a, bound_window(p, row_type(p)).mw->rkey, START + LENGTH - 99);
}

static void grants_nothing_until_bound(struct pair *p)
{
	expect_unwritable(&p->a, open_window(p, row_type(p)).mw->rkey, START);
}

static void grants_only_its_own_access(struct pair *p)
{
	struct window w = open_window(p, row_type(p));

	w.info.mw_access_flags = IBV_ACCESS_REMOTE_READ;
	bind_window(&p->b, &w);
	expect_unwritable(&p->a, w.mw->rkey, START);
}

static void grants_nothing_once_deallocated(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));
	uint32_t rkey = w.mw->rkey;

	assert_ok(destroy(w.mw));
	expect_unwritable(&p->a, rkey, START);
}

static void rebinding_retires_the_old_key(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));
	uint32_t old_rkey = w.mw->rkey;

	if (w.mw->type == IBV_MW_TYPE_2)
		invalidate_locally(&p->b, old_rkey);
	w.info.addr += LENGTH;
	bind_window(&p->b, &w);
	expect_writable(&p->a, w.mw->rkey, START + LENGTH);
	expect_unwritable(&p->a, old_rkey, START + LENGTH + 100);
}

static void region_outlives_a_refused_deregistration(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));
	struct request r = request(&p->b, IBV_WR_SEND, 0, 100);

	assert_int_not_equal(destroy(w.info.mr), 0);
	expect_writable(&p->a, w.mw->rkey, START);
	r.local[0].lkey = w.info.mr->lkey;
	run(&r);
	assert_ok(destroy(w.mw));
	assert_ok(destroy(w.info.mr));
}

static void bind_past_the_region_is_refused(struct pair *p)
{
	struct window w = open_window(p, row_type(p));

	w.info.length = 2 * LENGTH + 1;
	expect_bind_refused(&p->b, &w);
}

static void bind_needs_the_regions_permission(struct pair *p)
{
	struct window w = open_window(p, row_type(p));

	w.info.mr = end_register(&p->b, 0, BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
	expect_bind_refused(&p->b, &w);
}

static void writable_window_needs_a_writable_region(struct pair *p)
{
	struct window w = open_window(p, row_type(p));

	w.info.mr = end_register(&p->b, 0, BUFFER_SIZE, IBV_ACCESS_MW_BIND);
	expect_bind_refused(&p->b, &w);
}

static void key_is_no_lkey(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));
	struct request r = request(&p->b, IBV_WR_RDMA_WRITE, START, 100);

	r.local[0].lkey = w.mw->rkey;
	post(&r);
	expect_send_status(&r, IBV_WC_LOC_PROT_ERR);
}

static void type1_serves_its_pd_and_type2_its_qp(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));

	pair_connect(p, IBV_QPT_RC);
	if (w.mw->type == IBV_MW_TYPE_1)
		expect_writable(&p->a, w.mw->rkey, START);
	else
		expect_unwritable(&p->a, w.mw->rkey, START);
}

static void binding_qp_may_be_destroyed_first(struct pair *p)
{
	struct window w = bound_window(p, row_type(p));

	assert_ok(destroy(p->b.qp));
	assert_ok(destroy(w.mw));
	assert_ok(destroy(w.info.mr));
}

static void zero_length_bind_unbinds_type1(struct pair *p)
{
	struct window w = bound_window(p, IBV_MW_TYPE_1);

	w.info.length = 0;
	bind_window(&p->b, &w);
	assert_ok(destroy(w.info.mr));
	expect_unwritable(&p->a, w.mw->rkey, START);
}

static void bound_type2_cannot_be_bound_again(struct pair *p)
{
	struct window w = bound_window(p, IBV_MW_TYPE_2);

	expect_bind_refused(&p->b, &w);
}

static void zero_based_type2_counts_from_its_start(struct pair *p)
{
	struct window w = open_window(p, IBV_MW_TYPE_2);
	struct request r = request(&p->a, IBV_WR_RDMA_WRITE, START + 10, 5000);

	w.info.mw_access_flags |= IBV_ACCESS_ZERO_BASED;
	bind_window(&p->b, &w);
	request_set_target(&r, 10, w.mw->rkey);
	run(&r);
}

static void local_invalidate_closes_type2(struct pair *p)
{
	struct window w = bound_window(p, IBV_MW_TYPE_2);

	invalidate_locally(&p->b, w.mw->rkey);
	assert_ok(destroy(w.info.mr));
	expect_unwritable(&p->a, w.mw->rkey, START);
}

static const struct length_row {
	const char *name;
	uint32_t length;
} send_lengths[] = {
	{ "empty", 0 },
	{ "one_packet", 101 },
	{ "many_packets", 9001 },
};

static void send_with_invalidate_closes_type2(struct pair *p)
{
	const struct length_row *row = p->row;
	struct window w = bound_window(p, IBV_MW_TYPE_2);
	struct request r = request(&p->a, IBV_WR_SEND_WITH_INV, 0x10000, row->length);

	expect_writable(&p->a, w.mw->rkey, START);
	r.wr.invalidate_rkey = w.mw->rkey;
	run(&r);
	expect_unwritable(&p->a, w.mw->rkey, START + 100);
}

/* The specification leaves the status open between several error classes. */
static void send_with_invalidate_cannot_close_type1(struct pair *p)
{
	struct window w = bound_window(p, IBV_MW_TYPE_1);
	struct request r = request(&p->a, IBV_WR_SEND_WITH_INV, 0, 0);

	r.wr.invalidate_rkey = w.mw->rkey;
	post(&r);
	assert_int_not_equal(next_completion(p->b.recv_cq).status, IBV_WC_SUCCESS);
	next_completion(p->a.send_cq);
	pair_connect(p, IBV_QPT_RC);
	expect_writable(&p->a, w.mw->rkey, START);
}

static void extended_interface_binds_and_invalidates(struct pair *p)
{
	struct window w;
	struct request r;

	extended_enable(&p->a, IBV_QPT_RC);
	p->a.init.send_ops_flags |= IBV_QP_EX_WITH_SEND_WITH_INV;
	p->b.init.send_ops_flags = IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV;
	w = bound_window(p, IBV_MW_TYPE_2);
	expect_writable(&p->a, w.mw->rkey, START);

	/* A window of this type can be bound again only once it has been invalidated. */
	invalidate_locally(&p->b, w.mw->rkey);
	bind_window(&p->b, &w);
	r = request(&p->a, IBV_WR_SEND_WITH_INV, 0, 100);
	r.wr.invalidate_rkey = w.mw->rkey;
	run(&r);
	expect_unwritable(&p->a, w.mw->rkey, START);
}

const struct verbs_case window_cases[] = {
	CASE(extended_interface_binds_and_invalidates),
	CASE_PER_ROW(grants_write_read_and_atomic, types),
	CASE_PER_ROW(grants_nothing_before_its_start, types),
	CASE_PER_ROW(grants_nothing_past_its_end, types),
	CASE_PER_ROW(grants_nothing_until_bound, types),
	CASE_PER_ROW(grants_only_its_own_access, types),
	CASE_PER_ROW(grants_nothing_once_deallocated, types),
	CASE_PER_ROW(rebinding_retires_the_old_key, types),
	CASE_PER_ROW(region_outlives_a_refused_deregistration, types),
	CASE_PER_ROW(bind_past_the_region_is_refused, types),
	CASE_PER_ROW(bind_needs_the_regions_permission, types),
	CASE_PER_ROW(writable_window_needs_a_writable_region, types),
	CASE_PER_ROW(key_is_no_lkey, types),
	CASE_PER_ROW(type1_serves_its_pd_and_type2_its_qp, types),
	CASE_PER_ROW(binding_qp_may_be_destroyed_first, types),
	CASE(zero_length_bind_unbinds_type1),
	CASE(bound_type2_cannot_be_bound_again),
	CASE(zero_based_type2_counts_from_its_start),
	CASE(local_invalidate_closes_type2),
	CASE_PER_ROW(send_with_invalidate_closes_type2, send_lengths),
	CASE(send_with_invalidate_cannot_close_type1),
	{ 0 },
};
