// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Makes the first allocation or user copy of some verbs fail, then the second, and so on until
 * they finish untouched. Needs CONFIG_FAULT_INJECTION. For each group of verbs it prints how many
 * faults it injected, and how many of those made a verb fail.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../verbs/support/request.h"
#include "../verbs/support/xrc.h"
#include "support/command.h"
#include "support/program.h"

/* Large enough for rings and page lists of several pages. */
#define DEPTH 200

/* An attempt returns whether all its verbs worked. What it cannot destroy goes with the file. */
static bool context(struct end *end)
{
	struct ibv_context *opened = ibv_open_device(end->context->device);

	return opened && !ibv_close_device(opened);
}

static bool queries(struct end *end)
{
	struct ibv_device_attr device;
	struct ibv_gid_entry gid;
	struct ibv_port_attr port;

	return !ibv_query_device(end->context, &device) &&
	       !ibv_query_port(end->context, PORT_NUM, &port) &&
	       !ibv_query_gid_ex(end->context, PORT_NUM, end->port->gid_index, &gid, 0);
}

static bool protection_domain(struct end *end)
{
	struct ibv_pd *pd = ibv_alloc_pd(end->context);

	return pd && !ibv_dealloc_pd(pd);
}

static bool region(struct end *end)
{
	struct ibv_mr *mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, FULL_ACCESS);
	int error;

	if (!mr)
		return false;
	error = command_change_access(mr, IBV_ACCESS_LOCAL_WRITE);
	return !ibv_dereg_mr(mr) && !error;
}

static bool on_demand_region(struct end *end)
{
	struct ibv_mr *mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, IBV_ACCESS_ON_DEMAND);
	struct ibv_sge range = { (uintptr_t)end->buffer, BUFFER_SIZE, mr ? mr->lkey : 0 };
	int error;

	if (!mr)
		return false;
	error = ibv_advise_mr(end->pd, IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH,
			      &range, 1);
	return !ibv_dereg_mr(mr) && !error;
}

static bool device_memory(struct end *end)
{
	struct ibv_alloc_dm_attr attr = { .length = 5000 };
	struct ibv_dm *dm = ibv_alloc_dm(end->context, &attr);
	struct ibv_mr *mr = dm ? ibv_reg_dm_mr(end->pd, dm, 0, 8, IBV_ACCESS_ZERO_BASED) : NULL;
	bool worked = mr && !ibv_dereg_mr(mr);

	return dm && !ibv_free_dm(dm) && worked;
}

/*
 * Not the receiving QP: when an allocation of its own fails in create_xrc_qp_user(), the RDMA core
 * keeps a reference to the domain for ever.
 */
static bool xrc_domain_and_srq(struct end *end)
{
	struct ibv_xrcd *domain = xrc_open_domain(end->context, -1);
	struct ibv_srq *srq = domain ? xrc_create_srq(end, domain) : NULL;
	bool worked = srq && !ibv_destroy_srq(srq);

	return domain && !ibv_close_xrcd(domain) && worked;
}

static bool window(struct end *end)
{
	struct ibv_mw *mw = ibv_alloc_mw(end->pd, IBV_MW_TYPE_2);

	return mw && !ibv_dealloc_mw(mw);
}

static bool address_handle(struct end *end)
{
	struct ibv_ah *ah = ibv_create_ah(end->pd, &end->attr.ah_attr);

	return ah && !ibv_destroy_ah(ah);
}

static bool completion_channel(struct end *end)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(end->context);

	return channel && !ibv_destroy_comp_channel(channel);
}

static bool completion_queue(struct end *end)
{
	struct ibv_cq *cq = ibv_create_cq(end->context, DEPTH, NULL, NULL, 0);
	int error;

	if (!cq)
		return false;
	error = ibv_req_notify_cq(cq, 0) ?: ibv_resize_cq(cq, 2 * DEPTH);
	return !ibv_destroy_cq(cq) && !error;
}

static bool shared_receive_queue(struct end *end)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = DEPTH / 2, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(end->pd, &init);
	struct ibv_srq_attr attr = { .max_wr = DEPTH };
	int error;

	if (!srq)
		return false;
	error = ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR) ?: ibv_query_srq(srq, &attr);
	return !ibv_destroy_srq(srq) && !error;
}

static bool with_qp(const struct end *model, enum ibv_qp_type type, int (*use)(struct end *end))
{
	struct end end = *model;
	int error;

	end.init.qp_type = type;
	end.init.cap = (struct ibv_qp_cap){ 15, DEPTH / 2, 1, 1, 0 };
	end.qp = ibv_create_qp_ex(end.context, &end.init);
	if (!end.qp)
		return false;
	error = use(&end);
	return !ibv_destroy_qp(end.qp) && !error;
}

static int visit_states(struct end *end)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS,
						    IBV_QPS_ERR, IBV_QPS_RESET };
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int error = 0;

	for (size_t i = 0; i < sizeof(states) / sizeof(*states) && !error; i++)
		error = end_try_move(end, states[i]);
	return error ?: ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init);
}

static bool queue_pair(struct end *end)
{
	return with_qp(end, IBV_QPT_RC, visit_states);
}

static int join_and_leave(struct end *end)
{
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 0x42 } };
	const uint16_t lid = 0xc042;

	return ibv_attach_mcast(end->qp, &group, lid) ?: ibv_detach_mcast(end->qp, &group, lid);
}

static bool multicast(struct end *end)
{
	return with_qp(end, IBV_QPT_UD, join_and_leave);
}

/* Unsignalled and idempotent: the transfer after each attempt shows that it has been done. */
static bool post_write(struct end *end)
{
	struct request r = request(end, IBV_WR_RDMA_WRITE, BUFFER_SIZE / 2, BUFFER_SIZE / 4);

	r.wr.send_flags = 0;
	model_request(&r);
	return !try_post_send(&r);
}

#define GROUP(function)             \
	{                           \
#function, function \
	}

static const struct group {
	const char *name;
	bool (*attempt)(struct end *end);
} groups[] = {
	GROUP(context),
	GROUP(queries),
	GROUP(protection_domain),
	GROUP(region),
	GROUP(on_demand_region),
	GROUP(device_memory),
	GROUP(xrc_domain_and_srq),
	GROUP(window),
	GROUP(address_handle),
	GROUP(completion_channel),
	GROUP(completion_queue),
	GROUP(shared_receive_queue),
	GROUP(queue_pair),
	GROUP(multicast),
	GROUP(post_write),
	{ 0 },
};

/* These calls copy too, so one of them may be what fails, if the attempt has not used the fault. */
static bool disarm(int control)
{
	char left[16] = "";
	bool used = pread(control, left, sizeof(left) - 1, 0) > 0 && !strcmp(left, "0\n");

	if (write(control, "0", 1) != 1)
		assert_false(used);
	return used;
}

static void sweep(int control, const struct group *group, struct end *end)
{
	int injected, refused = 0;

	for (injected = 0;; injected++) {
		char nth[16];
		int length = snprintf(nth, sizeof(nth), "%d", injected + 1);
		bool worked, struck;

		assert_int_equal(write(control, nth, length), length);
		worked = group->attempt(end);
		struck = disarm(control);
		transfer(end, IBV_WR_SEND, 0, 100);
		if (!struck && !worked)
			fail_case("%s fails with no fault injected", group->name);
		if (!struck)
			break;
		refused += !worked;
	}
	printf("%s %d %d\n", group->name, injected, refused);
}

int main(int argc, char **argv)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);
	struct port ports[2];
	struct pair p;

	program_start(argc == 3, "END END");
	assert_true(control >= 0);
	port_open(&ports[0], argv[1]);
	port_open(&ports[1], argv[2]);
	pair_init(&p, &ports[0], &ports[1]);
	pair_connect(&p, IBV_QPT_RC);
	for (const struct group *group = groups; group->name; group++)
		sweep(control, group, &p.a);
	return EXIT_SUCCESS;
}
