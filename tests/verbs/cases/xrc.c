// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC. End A has the sending QP; end B has the domain, the receiving QP and an SRQ. */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/memory.h"
#include "../support/xrc.h"
#include "cases.h"

static const struct operation operations[] = {
	{ "send", IBV_QPT_XRC_SEND, IBV_WR_SEND_WITH_IMM },
	{ "write", IBV_QPT_XRC_SEND, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "read", IBV_QPT_XRC_SEND, IBV_WR_RDMA_READ },
};

/* Later requests to @end name this SRQ. */
static void add_srq(struct end *end, struct ibv_xrcd *domain)
{
	end->qp->srq = own(OBJECT_SRQ, xrc_create_srq(end, domain));
	assert_ok(ibv_get_srq_num(end->qp->srq, &end->srqn));
}

static struct ibv_xrcd *connect_xrc(struct pair *p, int file)
{
	struct ibv_xrcd *domain;

	if (!port_has(p->b.port, IBV_DEVICE_XRC))
		skip_case("the device has no XRC");
	domain = own(OBJECT_XRCD, xrc_open_domain(p->b.context, file));
	p->b.qp = own(OBJECT_QP, xrc_create_receiver(domain));
	add_srq(&p->b, domain);
	end_create_qp(&p->a, IBV_QPT_XRC_SEND);
	p->a.attr.dest_qp_num = p->b.qp->qp_num;
	p->b.attr.dest_qp_num = p->a.qp->qp_num;
	p->b.attr.rq_psn = p->a.attr.sq_psn;
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTS);
	return domain;
}

static void every_length_arrives_intact(struct pair *p)
{
	const struct operation *op = p->row;

	connect_xrc(p, -1);
	for (uint32_t length = 0; length < BUFFER_SIZE; length = 4 * length + 1)
		transfer(&p->a, op->opcode, 3, length);
	transfer(&p->a, op->opcode, 0, end_mtu(&p->a));
}

static void atomics_work_in_memory_that_pages_on_demand(struct pair *p)
{
	end_page_on_demand(&p->b, false);
	connect_xrc(p, -1);
	transfer(&p->a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8, 8);
	transfer(&p->a, IBV_WR_ATOMIC_CMP_AND_SWP, 16, 8);
}

static void each_srq_brings_its_own_pd_and_cq(struct pair *p)
{
	struct ibv_xrcd *domain = connect_xrc(p, -1);
	struct pair *other = pair_sibling(p);
	struct request stray;

	other->a.qp = p->a.qp;
	other->a.pd = p->a.pd;
	other->a.mr = end_register(&other->a, 0, BUFFER_SIZE, FULL_ACCESS);
	other->a.send_cq = p->a.send_cq;
	other->b.qp = p->b.qp;
	transfer(&p->a, IBV_WR_SEND, 0, 5000);
	add_srq(&other->b, domain);
	transfer(&other->a, IBV_WR_SEND, 0, 5000);
	transfer(&p->a, IBV_WR_RDMA_READ, 0, 5000);

	stray = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	stray.wr.qp_type.xrc.remote_srqn = other->b.srqn;
	post(&stray);
	expect_send_status(&stray, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
	expect_as_modelled(&p->b);
}

static void expect_invalid(struct pair *p)
{
	struct request r = request(&p->a, IBV_WR_SEND, 0, 100);

	post_send(&r);
	expect_send_status(&r, IBV_WC_REM_INV_REQ_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_REQ_ERR, p->b.qp);
	expect_as_modelled(&p->b);
}

static void srq_of_another_domain_is_out_of_reach(struct pair *p)
{
	struct request r;

	connect_xrc(p, -1);
	add_srq(&p->b, own(OBJECT_XRCD, xrc_open_domain(p->b.context, -1)));
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	post_receive(&r);
	expect_invalid(p);
}

static void destroyed_srq_is_out_of_reach(struct pair *p)
{
	connect_xrc(p, -1);
	assert_ok(destroy(p->b.qp->srq));
	expect_invalid(p);
}

static void srq_may_be_destroyed_in_mid_traffic(struct pair *p)
{
	struct request r;

	connect_xrc(p, -1);
	r = request(&p->a, IBV_WR_SEND, 0, BUFFER_SIZE);
	for (int i = 0; i < QUEUE_DEPTH - 1; i++)
		post(&r);
	assert_ok(destroy(p->b.qp->srq));
	post_send(&r);
	for (int i = 0; i < QUEUE_DEPTH - 1; i++)
		next_completion(p->a.send_cq);
	assert_int_not_equal(next_completion(p->a.send_cq).status, IBV_WC_SUCCESS);
	/* Between two messages there is no receive to fail, and so an event. */
	if (readable_within(p->b.context->async_fd, QUIET_MS))
		expect_event(p->b.context, IBV_EVENT_QP_REQ_ERR, p->b.qp);
}

static void nothing_can_be_posted_against_the_direction(struct pair *p)
{
	struct ibv_recv_wr receive = {}, *bad;
	struct request r;

	connect_xrc(p, -1);
	r = request(&p->b, IBV_WR_SEND, 0, 8);
	assert_int_equal(try_post_send(&r), EINVAL);
	assert_int_equal(ibv_post_recv(p->a.qp, &receive, &bad), EINVAL);
	assert_int_equal(ibv_post_recv(p->b.qp, &receive, &bad), EINVAL);
}

/* Opens the receiver in a context of its own, says so, and waits to be killed. */
static _Noreturn void hold_receiver(const struct end *end, int file, int answer)
{
	struct ibv_context *context = ibv_open_device(end->context->device);
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = end->qp->qp_num,
		.xrcd = xrc_open_domain(context, file),
		.qp_type = IBV_QPT_XRC_RECV,
	};
	bool opened = ibv_open_qp(context, &attr);

	if (write(answer, &opened, sizeof(opened)) > 0)
		sleep(PATIENCE_MS / 1000 * 6);
	_exit(0);
}

static void receiver_lives_until_the_last_process_lets_go(struct pair *p)
{
	int file = memfd_create("domain", 0), answer[2];
	bool opened = false;
	struct ibv_qp image;
	struct request r;
	pid_t child;

	p->a.attr.timeout = 14;
	p->a.attr.retry_cnt = 3;
	connect_xrc(p, file);
	assert_ok(pipe(answer));
	child = fork();
	if (!child)
		hold_receiver(&p->b, file, answer[1]);
	close(answer[1]);
	assert_true(read(answer[0], &opened, sizeof(opened)) > 0 && opened);
	close(answer[0]);
	close(file);

	image = *p->b.qp;
	assert_ok(destroy(p->b.qp));
	p->b.qp = &image;
	transfer(&p->a, IBV_WR_SEND, 0, 5000);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	r = request(&p->a, IBV_WR_SEND, 0, 8);
	post(&r);
	expect_send_status(&r, IBV_WC_RETRY_EXC_ERR);
}

const struct verbs_case xrc_cases[] = {
	CASE_PER_ROW(every_length_arrives_intact, operations),
	CASE(atomics_work_in_memory_that_pages_on_demand),
	CASE(each_srq_brings_its_own_pd_and_cq),
	CASE(srq_of_another_domain_is_out_of_reach),
	CASE(destroyed_srq_is_out_of_reach),
	CASE(srq_may_be_destroyed_in_mid_traffic),
	CASE(nothing_can_be_posted_against_the_direction),
	CASE(receiver_lives_until_the_last_process_lets_go),
	{},
};
