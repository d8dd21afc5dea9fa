// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* softhca's provider: extended CQs, re-registration, threads, and rings that cannot be mapped. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cases.h"

#define THREADS		  4
#define WRITES_PER_THREAD 1000
#define LARGE_RING	  10000

static const struct operation messages[] = {
	{ "rc_write_imm", IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "ud_send_imm", IBV_QPT_UD, IBV_WR_SEND_WITH_IMM },
};

static struct ibv_cq_ex *create_extended_cq(const struct end *end, uint32_t entries)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = entries,
		.wc_flags = IBV_WC_STANDARD_FLAGS,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED,
	};

	port_need_own_provider(end->port);
	return own(OBJECT_CQ, ibv_create_cq_ex(end->context, &init));
}

static void start_poll(struct ibv_cq_ex *cq)
{
	int64_t deadline = now_ms() + PATIENCE_MS;
	struct ibv_poll_cq_attr attr = {};
	int error;

	while ((error = ibv_start_poll(cq, &attr)) == ENOENT && now_ms() < deadline)
		sched_yield();
	assert_ok(error);
}

static void extended_cq_reads_what_a_plain_poll_does(struct pair *p)
{
	struct ibv_cq_ex *cq = create_extended_cq(&p->b, 4);
	const struct operation *op = p->row;
	struct request r;
	struct ibv_wc wc;

	p->b.recv_cq = ibv_cq_ex_to_cq(cq);
	pair_connect(p, op->type);
	r = request(&p->a, op->opcode, 64, 100);
	post(&r);
	wc = expect_received(&r);
	post(&r);
	start_poll(cq);
	assert_int_equal(cq->wr_id, wc.wr_id);
	assert_int_equal(cq->status, wc.status);
	assert_int_equal(ibv_wc_read_opcode(cq), wc.opcode);
	assert_int_equal(ibv_wc_read_vendor_err(cq), wc.vendor_err);
	assert_int_equal(ibv_wc_read_byte_len(cq), wc.byte_len);
	assert_int_equal(ibv_wc_read_imm_data(cq), wc.imm_data);
	assert_int_equal(ibv_wc_read_qp_num(cq), wc.qp_num);
	assert_int_equal(ibv_wc_read_src_qp(cq), wc.src_qp);
	assert_int_equal(ibv_wc_read_wc_flags(cq), wc.wc_flags);
	assert_int_equal(ibv_wc_read_slid(cq), wc.slid);
	assert_int_equal(ibv_wc_read_sl(cq), wc.sl);
	assert_int_equal(ibv_wc_read_dlid_path_bits(cq), wc.dlid_path_bits);
	assert_int_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
}

static void completion_being_read_takes_no_room(struct pair *p)
{
	struct ibv_cq_ex *cq = create_extended_cq(&p->a, 1);
	struct request first, second;

	p->a.send_cq = ibv_cq_ex_to_cq(cq);
	pair_connect(p, IBV_QPT_RC);
	first = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	second = request(&p->a, IBV_WR_RDMA_READ, 4096, 100);
	post(&first);
	start_poll(cq);
	post(&second);
	expect_no_event(p->a.context);
	assert_int_equal(ibv_wc_read_opcode(cq), IBV_WC_RDMA_WRITE);
	ibv_end_poll(cq);
	expect_sent(&second);
}

static const struct ending {
	const char *name;
	bool destroy;
} endings[] = { { "reset", false }, { "destroyed", true } };

static void ended_qp_leaves_only_others_completions(struct pair *p)
{
	const struct ending *ending = p->row;
	struct ibv_recv_wr *bad, wr = {};
	struct ibv_qp *qps[2];
	struct ibv_wc wc;

	port_need_own_provider(p->a.port);
	p->a.recv_cq = end_create_cq(&p->a, 7);
	for (size_t i = 0; i < COUNT_OF(qps); i++) {
		end_create_qp(&p->a, IBV_QPT_RC);
		end_move(&p->a, IBV_QPS_INIT);
		end_move(&p->a, IBV_QPS_ERR);
		qps[i] = p->a.qp;
	}
	/* The last seven stay, and wrap round the end of the ring. */
	for (; wr.wr_id < 12; wr.wr_id++) {
		assert_ok(ibv_post_recv(qps[wr.wr_id % 2], &wr, &bad));
		if (wr.wr_id < 5)
			expect_completion(p->a.recv_cq, wr.wr_id, IBV_WC_WR_FLUSH_ERR);
		/* This waits for the QP's turn to end. */
		query_qp(qps[wr.wr_id % 2]);
	}

	assert_ok(ending->destroy ? destroy(qps[1]) : end_try_move(&p->a, IBV_QPS_RESET));
	assert_ok(ibv_post_recv(qps[0], &wr, &bad));
	for (uint64_t id = 6; id <= 12; id += 2)
		expect_completion(p->a.recv_cq, id, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(ibv_poll_cq(p->a.recv_cq, 1, &wc), 0);
}

static void what_cannot_be_honoured_is_refused_at_creation(struct pair *p)
{
	struct ibv_cq_init_attr_ex cq = { .cqe = 1, .wc_flags = IBV_WC_EX_WITH_CVLAN };

	port_need_own_provider(p->a.port);
	assert_null(ibv_create_cq_ex(p->a.context, &cq));
	assert_int_equal(errno, EOPNOTSUPP);

	end_create_qp(&p->a, IBV_QPT_UC);
	assert_null(ibv_qp_to_qp_ex(p->a.qp));
	p->a.init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	p->a.init.send_ops_flags = IBV_QP_EX_WITH_RDMA_READ;
	assert_null(ibv_create_qp_ex(p->a.context, &p->a.init));
	assert_int_equal(errno, EOPNOTSUPP);
}

static void reregistration_moves_a_region_and_changes_its_rights(struct pair *p)
{
	const int changes = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_ACCESS;
	struct ibv_mr *mr = end_register(&p->b, 0, 100, 0);
	struct request r;

	port_need_own_provider(p->b.port);
	pair_connect(p, IBV_QPT_RC);
	assert_ok(ibv_rereg_mr(mr, changes, NULL, p->b.buffer + 8192, 100, FULL_ACCESS));
	r = request(&p->a, IBV_WR_RDMA_WRITE, 8192, 100);
	r.wr.wr.rdma.rkey = mr->rkey;
	run(&r);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	r.wr.wr.rdma.rkey = mr->rkey;
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
}

static void forbid_mappings(bool forbidden)
{
	struct rlimit limit;

	assert_ok(getrlimit(RLIMIT_AS, &limit));
	limit.rlim_cur = forbidden ? 0 : limit.rlim_max;
	assert_ok(setrlimit(RLIMIT_AS, &limit));
}

static void queues_that_cannot_be_mapped_say_so_and_lose_nothing(struct pair *p)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_srq_attr larger = { .max_wr = LARGE_RING };
	struct ibv_recv_wr receive = {}, *bad;
	struct request done, waiting;
	int cq_error, srq_error;
	struct ibv_srq *srq;
	struct ibv_wc wc;
	bool created;

	port_need_own_provider(p->b.port);
	srq = p->b.init.srq = own(OBJECT_SRQ, ibv_create_srq(p->b.pd, &init));
	pair_connect(p, IBV_QPT_RC);
	done = request(&p->a, IBV_WR_SEND, 0, 100);
	waiting = request(&p->a, IBV_WR_SEND, 4096, 100);
	post(&done);
	expect_sent(&done);
	post_receive(&waiting);

	/* A QP or SRQ that was left behind would keep the PD from being destroyed. */
	forbid_mappings(true);
	created = ibv_create_qp_ex(p->b.context, &p->b.init) || ibv_create_srq(p->b.pd, &init) ||
		  ibv_create_cq(p->b.context, 1, NULL, NULL, 0);
	cq_error = ibv_resize_cq(p->b.recv_cq, LARGE_RING);
	srq_error = ibv_modify_srq(srq, &larger, IBV_SRQ_MAX_WR);
	forbid_mappings(false);
	assert_false(created);
	assert_int_equal(cq_error, ENOMEM);
	assert_int_equal(srq_error, ENOMEM);
	assert_int_equal(ibv_poll_cq(p->b.recv_cq, 1, &wc), -ENOMEM);
	assert_int_equal(ibv_post_srq_recv(srq, &receive, &bad), ENOMEM);

	assert_ok(ibv_resize_cq(p->b.recv_cq, LARGE_RING));
	assert_ok(ibv_modify_srq(srq, &larger, IBV_SRQ_MAX_WR));
	expect_received(&done);
	model_request(&done);
	post_send(&waiting);
	complete(&waiting);
	transfer(&p->a, IBV_WR_SEND, 8192, 100);
}

struct crowd {
	struct end *from;
	atomic_int next_id;
	atomic_int completed;
	atomic_bool failed;
	atomic_char seen[THREADS * WRITES_PER_THREAD];
};

/* True if it found any completion. */
static bool reap(struct crowd *crowd)
{
	struct ibv_wc wc[3];
	int count = ibv_poll_cq(crowd->from->send_cq, COUNT_OF(wc), wc);

	for (int i = 0; i < count; i++) {
		if (wc[i].status || wc[i].wr_id >= COUNT_OF(crowd->seen) ||
		    crowd->seen[wc[i].wr_id]++)
			crowd->failed = true;
		crowd->completed++;
	}
	return count > 0;
}

static void *post_and_poll(void *argument)
{
	int64_t deadline = now_ms() + PATIENCE_MS;
	struct crowd *crowd = argument;
	size_t id = crowd->next_id++;

	while (crowd->completed < (int)COUNT_OF(crowd->seen) && !crowd->failed) {
		struct request r = request(crowd->from, IBV_WR_RDMA_WRITE, id, 1);

		if (id < COUNT_OF(crowd->seen) && !try_post_send(&r))
			id = crowd->next_id++;
		if (reap(crowd))
			deadline = now_ms() + PATIENCE_MS;
		else if (now_ms() > deadline)
			break;
	}
	return NULL;
}

static void threads_share_a_qp_and_a_cq(struct pair *p)
{
	struct crowd *crowd = own(OBJECT_HEAP, calloc(1, sizeof(*crowd)));
	pthread_t threads[THREADS];
	struct request all;

	port_need_own_provider(p->a.port);
	p->a.send_cq = end_create_cq(&p->a, COUNT_OF(crowd->seen));
	pair_connect(p, IBV_QPT_RC);
	crowd->from = &p->a;
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&threads[i], NULL, post_and_poll, crowd));
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
	assert_false(crowd->failed);
	assert_int_equal(crowd->completed, COUNT_OF(crowd->seen));
	all = request(&p->a, IBV_WR_RDMA_WRITE, 0, COUNT_OF(crowd->seen));
	model_request(&all);
	verify(&p->a);
}

const struct verbs_case provider_cases[] = {
	CASE_PER_ROW(extended_cq_reads_what_a_plain_poll_does, messages),
	CASE(completion_being_read_takes_no_room),
	CASE_PER_ROW(ended_qp_leaves_only_others_completions, endings),
	CASE(what_cannot_be_honoured_is_refused_at_creation),
	CASE(reregistration_moves_a_region_and_changes_its_rights),
	CASE(queues_that_cannot_be_mapped_say_so_and_lose_nothing),
	CASE(threads_share_a_qp_and_a_cq),
	{ 0 },
};
