// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/qp.h"

#include "sim/memory.h"
#include "sim/random.h"
#include "sim/world.h"

#define AMPLE_BUDGET 1024

static bool in_engine;

static void enter(struct sim_qp *qp)
{
	u32 most = qp->adapter->quirks.budget;

	sim_check(!in_engine);
	in_engine = true;
	qp->engine.budget = most ? (int)sim_between(1, most) : AMPLE_BUDGET;
}

static void leave(struct sim_qp *qp)
{
	in_engine = false;
	sim_check(!sim_keys_are_held());
	sim_qp_check(qp);
	if (qp->engine.budget <= 0)
		sim_qp_run_later(qp, sim_below(5 * SIM_US));
}

static void run(struct sim_qp *qp)
{
	struct shca_neighbour neighbour = {};

	if (qp->neighbour && !sim_chance(qp->adapter->quirks.shunning)) {
		neighbour.qp = &qp->neighbour->engine;
		qp->engine.neighbour = &neighbour;
	}
	shca_qp_run(&qp->engine);
	qp->engine.neighbour = NULL;
	qp->adapter->counters[SHCA_TX_PACKETS] += neighbour.packets;
	if (neighbour.qp)
		sim_qp_check(qp->neighbour);
}

static void run_and_leave(struct sim_qp *qp)
{
	run(qp);
	leave(qp);
}

void sim_qp_run(struct sim_qp *qp)
{
	enter(qp);
	run_and_leave(qp);
}

void sim_qp_run_later(struct sim_qp *qp, u64 ns)
{
	sim_timer_hasten(&qp->rerun, ns);
}

static void rerun(struct sim_timer *timer)
{
	sim_qp_run(container_of(timer, struct sim_qp, rerun));
}

static void time_out(struct sim_timer *timer)
{
	struct sim_qp *qp = container_of(timer, struct sim_qp, timeout);

	sim_trace("QP %u: timer", qp->engine.qpn);
	enter(qp);
	shca_qp_timeout(&qp->engine);
	run_and_leave(qp);
}

void sim_qp_receive(struct sim_qp *qp, const struct shca_origin *origin, const u8 *bytes, u32 size)
{
	enter(qp);
	shca_qp_receive(&qp->engine, origin, bytes, size);
	if (sim_chance(qp->adapter->quirks.batching))
		sim_qp_run_later(qp, sim_below(10 * SIM_US));
	else
		run(qp);
	leave(qp);
}

void sim_qp_set_state(struct sim_qp *qp, enum shca_qp_state state)
{
	sim_trace("QP %u: to state %d", qp->engine.qpn, state);
	enter(qp);
	shca_qp_set_state(&qp->engine, state);
	if (state == SHCA_QPS_RESET) {
		qp->posted = 0;
		qp->retired = 0;
		if (!qp->engine.has_srq)
			qp->receives->taken = qp->receives->posted;
	}
	run_and_leave(qp);
}

struct sim_qp *sim_qp_create(struct sim_adapter *adapter, u32 qpn, enum shca_service service,
			     struct sim_receive_queue *srq)
{
	struct sim_qp *qp = sim_alloc(sizeof(*qp));

	sim_check(adapter->qp_count < SIM_MAX_QPS);
	adapter->qps[adapter->qp_count++] = qp;
	qp->adapter = adapter;
	qp->receives = srq ?: sim_alloc(sizeof(*qp->receives));
	qp->timeout.fire = time_out;
	qp->rerun.fire = rerun;
	qp->engine.port = &adapter->port;
	qp->engine.pd = adapter;
	qp->engine.qpn = qpn;
	qp->engine.service = service == SHCA_XRC ? SHCA_RC : service;
	if (service == SHCA_XRC)
		qp->engine.xrc = srq ? SHCA_XRC_RECEIVER : SHCA_XRC_SENDER;
	qp->xrc_pd = adapter;
	qp->engine.has_srq = srq;
	qp->engine.req.oldest.wqe = &qp->oldest;
	qp->engine.req.sending.wqe = &qp->sending;
	qp->engine.resp.wqe = &qp->receive;
	return qp;
}

void sim_qp_connect(struct sim_qp *qp, const struct shca_qp_attr *attr, enum shca_qp_state state)
{
	struct shca_qp *engine = &qp->engine;

	engine->attr = *attr;
	engine->replies = sim_alloc(shca_replies_bytes(engine, attr->max_dest_rd_atomic));
	shca_qp_forget_replies(engine);
	while (engine->state < state)
		sim_qp_set_state(qp, engine->state + 1);
}

static u64 total_length(const struct shca_sge *sge, u32 count)
{
	u64 length = 0;

	sim_check(count <= SHCA_MAX_SGE);
	while (count--)
		length += sge[count].length;
	return length;
}

/* Makes the checks that work.h leaves to the host, and no others. */
static void store_send(struct sim_qp *qp, u32 index, const struct shca_send_wqe *wqe)
{
	struct shca_send_wqe *slot = &qp->ring[index % SIM_QUEUE_DEPTH];

	*slot = *wqe;
	if (wqe->flags & SHCA_SEND_INLINE) {
		slot->num_sge = 0;
		if (wqe->length > SHCA_MAX_INLINE)
			slot->fault = SHCA_WQE_MALFORMED;
	} else if (wqe->num_sge > SHCA_MAX_SGE) {
		slot->num_sge = 0;
		slot->fault = SHCA_WQE_MALFORMED;
	} else if (wqe->opcode != SHCA_WR_FLUSH) {
		slot->length = total_length(wqe->sge, wqe->num_sge);
	}
}

void sim_post_send(struct sim_qp *qp, const struct shca_send_wqe *wqe)
{
	sim_check(qp->posted - qp->retired < SIM_QUEUE_DEPTH);
	store_send(qp, qp->posted++, wqe);
}

void sim_rewrite_send(struct sim_qp *qp, u32 index, const struct shca_send_wqe *wqe)
{
	sim_check(index - qp->retired < qp->posted - qp->retired);
	qp->rewritten = true;
	store_send(qp, index, wqe);
}

void sim_post_receive(struct sim_receive_queue *queue, const struct shca_recv_wqe *wqe)
{
	struct shca_recv_wqe *slot = &queue->ring[queue->posted % SIM_QUEUE_DEPTH];

	sim_check(queue->posted - queue->taken < SIM_QUEUE_DEPTH);
	queue->posted++;
	*slot = *wqe;
	slot->length = total_length(wqe->sge, wqe->num_sge);
}

bool shca_host_send_read(struct shca_qp *qp, u32 index, struct shca_send_wqe *wqe)
{
	const struct sim_qp *host = sim_qp_of(qp);

	sim_check(index - host->retired <= host->posted - host->retired);
	if (index == host->posted)
		return false;
	*wqe = host->ring[index % SIM_QUEUE_DEPTH];
	return true;
}

void shca_host_send_retire(struct shca_qp *qp)
{
	struct sim_qp *host = sim_qp_of(qp);

	sim_check(host->retired != host->posted);
	host->retired++;
}

const void *shca_host_xrc_pd(struct shca_qp *qp, u32 srqn)
{
	sim_check(qp->xrc == SHCA_XRC_RECEIVER);
	return srqn == SIM_SRQN ? sim_qp_of(qp)->xrc_pd : NULL;
}

bool shca_host_recv_take(struct shca_qp *qp, struct shca_recv_wqe *wqe)
{
	struct sim_receive_queue *queue = sim_qp_of(qp)->receives;

	if (queue->taken == queue->posted)
		return false;
	*wqe = queue->ring[queue->taken++ % SIM_QUEUE_DEPTH];
	return true;
}

void shca_host_complete(struct shca_qp *qp, const struct shca_completion *wc)
{
	struct sim_qp *host = sim_qp_of(qp);

	sim_trace("QP %u: %s %llu completes: %s", qp->qpn, wc->receive ? "receive" : "request",
		  wc->id, shca_counter_name(wc->cause));
	sim_check(!sim_keys_are_held());
	host->adapter->hooks->complete(host, wc);
}

void shca_host_event(struct shca_qp *qp, enum shca_event event)
{
	struct sim_qp *host = sim_qp_of(qp);

	sim_trace("QP %u: event %d", qp->qpn, event);
	sim_check(!sim_keys_are_held());
	host->adapter->hooks->event(host, event);
}

void shca_host_timer_start(struct shca_qp *qp, u64 ns)
{
	sim_timer_start(&sim_qp_of(qp)->timeout, ns);
}
