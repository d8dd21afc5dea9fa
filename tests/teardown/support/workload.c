// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "workload.h"

#include <unistd.h>

#include "../../verbs/support/memory.h"
#include "../../verbs/support/xrc.h"

/* Request N has the Nth slot of the buffers. */
#define SLOT	       (BUFFER_SIZE / 8)
#define SPARE_RECEIVES 4
#define NAP_US	       100

uint32_t open_window(struct end *end, struct ibv_mr *mr, enum ibv_mw_type type)
{
	const struct ibv_mw_bind_info whole = { mr, (uintptr_t)mr->addr, mr->length,
						REMOTE_ACCESS };
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED, .bind_info = whole };
	struct ibv_mw *mw = own(OBJECT_MW, ibv_alloc_mw(end->pd, type));
	struct request r = request(end, IBV_WR_BIND_MW, 0, 0);

	if (type == IBV_MW_TYPE_1) {
		assert_ok(ibv_bind_mw(end->qp, mw, &bind));
	} else {
		r.wr.bind_mw.mw = mw;
		r.wr.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
		r.wr.bind_mw.bind_info = whole;
		post_send(&r);
		mw->rkey = r.wr.bind_mw.rkey;
	}
	expect_sent(&r);
	return mw->rkey;
}

static void connect_twin(struct pair *twin, const struct pair *model, enum ibv_qp_type type)
{
	*twin = *model;
	twin->a.peer = &twin->b;
	twin->b.peer = &twin->a;
	pair_connect(twin, type);
}

/* Where the device has them: a SEND from memory that pages on demand, and idle objects. */
static void add_newer_objects(struct workload *w)
{
	const struct ibv_device_attr_ex device = end_query_device(&w->rc.a);
	const struct end *end = &w->rc.a;

	if (device.odp_caps.general_caps & IBV_ODP_SUPPORT)
		w->requests[2].local[0].lkey =
			end_register(end, 0, BUFFER_SIZE, IBV_ACCESS_ON_DEMAND)->lkey;
	if (device.max_dm_size >= SLOT)
		own(OBJECT_MR, ibv_reg_dm_mr(end->pd, end_alloc_dm(end, SLOT), 0, SLOT,
					     IBV_ACCESS_ZERO_BASED));
	if (port_has(end->port, IBV_DEVICE_XRC)) {
		struct ibv_xrcd *domain = own(OBJECT_XRCD, xrc_open_domain(end->context, -1));

		own(OBJECT_QP, xrc_create_receiver(domain));
		own(OBJECT_SRQ, xrc_create_srq(end, domain));
	}
}

void workload_create(struct workload *w, const struct port *a, const struct port *b)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = QUEUE_DEPTH, .max_sge = 1 } };
	const struct {
		struct end *from;
		enum ibv_wr_opcode opcode;
		uint32_t length;
	} plan[WORKLOAD_REQUESTS] = {
		{ &w->rc.a, IBV_WR_RDMA_WRITE, SLOT },
		{ &w->rc.a, IBV_WR_RDMA_READ, SLOT },
		{ &w->rc.a, IBV_WR_SEND, 5000 },
		{ &w->rc.a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8 },
		{ &w->rc.a, IBV_WR_SEND_WITH_IMM, 5000 },
		{ &w->uc.a, IBV_WR_SEND, 5000 },
		{ &w->ud.a, IBV_WR_SEND, 200 },
	};

	*w = (struct workload){ 0 };
	pair_init(&w->rc, a, b);
	w->rc.a.init.cap = (struct ibv_qp_cap){ 15, 15, 1, 2, 0 };
	w->rc.b.init.cap = w->rc.a.init.cap;
	connect_twin(&w->uc, &w->rc, IBV_QPT_UC);
	connect_twin(&w->ud, &w->rc, IBV_QPT_UD);
	w->rc.b.init.srq = own(OBJECT_SRQ, ibv_create_srq(w->rc.b.pd, &srq));
	pair_connect(&w->rc, IBV_QPT_RC);

	for (size_t i = 0; i < WORKLOAD_REQUESTS; i++) {
		w->requests[i] = request(plan[i].from, plan[i].opcode, i * SLOT, plan[i].length);
		for (int spare = 0; spare < SPARE_RECEIVES; spare++)
			post_receive(&w->requests[i]);
	}
	add_newer_objects(w);
	if (b->limits.max_mw) {
		w->requests[0].wr.wr.rdma.rkey = open_window(&w->rc.b, w->rc.b.mr, IBV_MW_TYPE_1);
		w->requests[1].wr.wr.rdma.rkey = open_window(&w->rc.b, w->rc.b.mr, IBV_MW_TYPE_2);
	}
}

bool workload_post(struct workload *w)
{
	for (int i = 0; i < WORKLOAD_REQUESTS; i++) {
		if (try_post_send(&w->requests[i]))
			return false;
		w->outstanding++;
	}
	return true;
}

static bool take_completions(struct workload *w)
{
	struct ibv_wc wc;

	for (; poll_within(w->rc.a.send_cq, &wc, 0); w->outstanding--)
		if (wc.status)
			return false;
	while (poll_within(w->rc.b.recv_cq, &wc, 0)) {
		if (wc.status)
			return false;
		post_receive(&w->requests[wc.wr_id / SLOT]);
	}
	return true;
}

bool workload_round(struct workload *w)
{
	int64_t deadline = now_ms() + PATIENCE_MS;

	if (!workload_post(w))
		return false;
	while (take_completions(w)) {
		if (!w->outstanding)
			return true;
		if (now_ms() > deadline)
			fail_case("%d requests neither succeed nor fail", w->outstanding);
		usleep(NAP_US);
	}
	return false;
}
