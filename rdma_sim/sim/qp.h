/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP as the simulated host keeps it: its rings and timers, and every way into the engine. */
#ifndef SIM_QP_H
#define SIM_QP_H

#include "sim/adapter.h"
#include "sim/clock.h"

#define SIM_QUEUE_DEPTH 32
#define SIM_SRQN	0x5a

struct sim_receive_queue {
	u32 posted;
	u32 taken;
	struct shca_recv_wqe ring[SIM_QUEUE_DEPTH];
};

struct sim_qp {
	struct shca_qp engine;
	struct sim_adapter *adapter;
	void *owner;
	const void *xrc_pd; /* of an XRC receiver's one SRQ, which has @receives; NULL once gone */
	struct sim_qp *neighbour;	    /* its peer, if requests may skip the link */
	struct sim_receive_queue *receives; /* its own, or an SRQ */
	struct sim_timer timeout;
	struct sim_timer rerun;
	bool rewritten; /* a request was changed after it was posted */
	u32 posted;
	u32 retired;
	struct shca_send_wqe ring[SIM_QUEUE_DEPTH];
	/* The engine's copies */
	struct shca_send_wqe oldest, sending;
	struct shca_recv_wqe receive;
};

static inline struct sim_qp *sim_qp_of(struct shca_qp *engine)
{
	return container_of(engine, struct sim_qp, engine);
}

/* @srq may be NULL. With SHCA_XRC the QP is a receiver if it has one, and a sender if not. */
struct sim_qp *sim_qp_create(struct sim_adapter *adapter, u32 qpn, enum shca_service service,
			     struct sim_receive_queue *srq);
/* Takes a QP from Reset as far as @state. */
void sim_qp_connect(struct sim_qp *qp, const struct shca_qp_attr *attr, enum shca_qp_state state);
void sim_qp_set_state(struct sim_qp *qp, enum shca_qp_state state);
void sim_qp_receive(struct sim_qp *qp, const struct shca_origin *origin, const u8 *bytes, u32 size);
void sim_qp_run(struct sim_qp *qp);
void sim_qp_run_later(struct sim_qp *qp, u64 ns);

/* These only queue. They set the request's length from its entries, if it has any. */
void sim_post_send(struct sim_qp *qp, const struct shca_send_wqe *wqe);
void sim_post_receive(struct sim_receive_queue *queue, const struct shca_recv_wqe *wqe);
/* Changes a request that is posted and not retired, as a hostile owner of the ring can. */
void sim_rewrite_send(struct sim_qp *qp, u32 index, const struct shca_send_wqe *wqe);

/* invariants.c */
void sim_qp_check(const struct sim_qp *qp);

#endif
