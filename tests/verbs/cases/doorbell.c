// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When softhca's provider makes a system call to post, and when it does not. */
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../kmod/abi.h"
#include "../support/extended.h"
#include "../support/ring.h"
#include "cases.h"

#define BURST  10
#define NOBODY 65534

static const struct interface {
	const char *name;
	bool extended;
} interfaces[] = { { "list", false }, { "batch", true } };

/* Stands between a QP's provider and the kernel. */
struct tap {
	struct ibv_context *context;
	int kernel;
	int pipe[2];
	struct ring_mapping rings[MAX_RINGS];
	size_t ring_count;
};

static void create_qps(struct pair *p, struct tap *tap)
{
	const struct interface *interface = p->row;
	struct ring_mapping old[MAX_RINGS];
	size_t old_count = ring_list(old, NULL, 0);

	port_need_own_provider(p->a.port);
	if (interface && interface->extended)
		extended_enable(&p->a, IBV_QPT_RC);
	pair_create_qps(p, IBV_QPT_RC);
	tap->context = p->a.context;
	tap->ring_count = ring_list(tap->rings, old, old_count);
	end_bring_up(&p->b, IBV_QPS_RTS);
}

/* In the new rings that are not send rings, the word is padding. */
static void set_watched(const struct tap *tap, uint32_t value)
{
	for (size_t i = 0; i < tap->ring_count; i++)
		((uint32_t *)tap->rings[i].ring)[SHCA_RING_WATCHED_OFFSET / sizeof(value)] = value;
}

/* Nothing may assert until tap_stop(), or later cases would find the kernel out of reach. */
static void tap_start(struct tap *tap)
{
	assert_ok(pipe2(tap->pipe, O_DIRECT | O_NONBLOCK));
	tap->kernel = tap->context->cmd_fd;
	tap->context->cmd_fd = tap->pipe[1];
}

/* Passes on the commands that were written, and counts them. */
static int tap_stop(struct tap *tap)
{
	struct ib_uverbs_post_send_resp answer;
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t response;
		uint8_t rest[64];
	} command;
	int count = 0;
	ssize_t size;

	tap->context->cmd_fd = tap->kernel;
	for (; (size = read(tap->pipe[0], &command, sizeof(command))) > 0; count++) {
		command.response = (uintptr_t)&answer;
		assert_int_equal(write(tap->kernel, &command, size), size);
	}
	close(tap->pipe[0]);
	close(tap->pipe[1]);
	return count;
}

static int doorbells_for_burst(struct pair *p, struct tap *tap, struct request *burst)
{
	int error, count;

	for (size_t i = 0; i < BURST; i++)
		burst[i] = request(&p->a, IBV_WR_RDMA_WRITE, i * 128, 100);
	tap_start(tap);
	error = try_post_sends(burst, BURST, NULL);
	count = tap_stop(tap);
	assert_ok(error);
	return count;
}

static void complete_burst(const struct request *burst)
{
	for (size_t i = 0; i < BURST; i++)
		complete(&burst[i]);
}

static void burst_rings_once(struct pair *p)
{
	struct request burst[BURST];
	struct tap tap;

	create_qps(p, &tap);
	end_bring_up(&p->a, IBV_QPS_RTS);
	set_watched(&tap, 0);
	assert_int_equal(doorbells_for_burst(p, &tap, burst), 1);
	complete_burst(burst);
	verify(&p->a);
}

static void watched_ring_needs_no_doorbell(struct pair *p)
{
	struct request burst[BURST], last;
	struct tap tap;

	create_qps(p, &tap);
	end_bring_up(&p->a, IBV_QPS_RTS);
	set_watched(&tap, 1);
	assert_int_equal(doorbells_for_burst(p, &tap, burst), 0);
	set_watched(&tap, 0);
	last = request(&p->a, IBV_WR_RDMA_WRITE, 8192, 100);
	post(&last);
	complete_burst(burst);
	complete(&last);
	verify(&p->a);
}

static void watched_ring_still_refuses_before_rts(struct pair *p)
{
	struct request r;
	struct tap tap;

	create_qps(p, &tap);
	end_bring_up(&p->a, IBV_QPS_RTR);
	set_watched(&tap, 1);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	assert_int_equal(try_post_send(&r), EINVAL);
	set_watched(&tap, 0);
	end_move(&p->a, IBV_QPS_RTS);
	transfer(&p->a, IBV_WR_SEND, 4096, 200);
}

static int doorbells_for_receive(struct pair *p, struct tap *tap)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = 7 };
	int error, count;

	tap_start(tap);
	error = ibv_post_recv(p->a.qp, &wr, &bad);
	count = tap_stop(tap);
	assert_ok(error);
	return count;
}

static void receive_rings_only_to_be_flushed(struct pair *p)
{
	struct tap tap;

	create_qps(p, &tap);
	end_bring_up(&p->a, IBV_QPS_RTS);
	assert_int_equal(doorbells_for_receive(p, &tap), 0);
	end_move(&p->a, IBV_QPS_ERR);
	expect_completion(p->a.recv_cq, 7, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(doorbells_for_receive(p, &tap), 1);
	expect_completion(p->a.recv_cq, 7, IBV_WC_WR_FLUSH_ERR);
}

/* In a child, since a process can never get its first credentials back. */
static void process_can_post_and_arm_after_dropping_root(struct pair *p)
{
	struct request r;
	struct tap tap;
	pid_t child;
	int status;

	create_qps(p, &tap);
	end_bring_up(&p->a, IBV_QPS_RTS);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 100);
	child = fork();
	if (!child)
		_exit(setuid(getuid() ?: NOBODY) || ibv_req_notify_cq(p->a.send_cq, 0) ||
		      try_post_send(&r));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_ok(status);
	expect_notification(p->a.send_cq);
	complete(&r);
	verify(&p->a);
}

const struct verbs_case doorbell_cases[] = {
	CASE_PER_ROW(burst_rings_once, interfaces),
	CASE_PER_ROW(watched_ring_needs_no_doorbell, interfaces),
	CASE_PER_ROW(watched_ring_still_refuses_before_rts, interfaces),
	CASE(receive_rings_only_to_be_flushed),
	CASE(process_can_post_and_arm_after_dropping_root),
	{ 0 },
};
