// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One turn of a QP: the packets and events that its owner gives the engine. */
#include "kmod/cq.h"
#include "kmod/fault.h"
#include "kmod/outbox.h"
#include "kmod/spoil.h"

#define TURN_PACKETS	     64 /* that one QP may receive, and send, in one turn */
#define MAX_ERROR_POLL_SHIFT 9U

void shca_qp_take(struct shca_kqp *qp, const struct shca_rx_packet *packet)
{
	if (unlikely(packet->congested))
		shca_count(&qp->dev->net, SHCA_ECN_MARKED, 1);
	shca_qp_receive(&qp->hca, &packet->origin, packet->bytes, packet->size);
}

static void receive(struct shca_kqp *qp, struct shca_turn *turn)
{
	struct shca_rx_packet packet;
	int budget = TURN_PACKETS;

	while (!skb_queue_empty_lockless(&qp->packets)) {
		struct sk_buff *skb;

		if (budget <= 0) {
			turn->again = true;
			return;
		}
		spin_lock(&qp->packets.lock);
		skb = __skb_dequeue(&qp->packets);
		spin_unlock(&qp->packets.lock);

		for (budget--; shca_rx_next(&qp->dev->net, skb, &packet); budget--) {
			if (shca_faults_apply(qp->dev))
				shca_spoil_receive(qp, &packet);
			else
				shca_qp_take(qp, &packet);
			turn->wire_packets += shca_rx_cb(skb)->way == SHCA_WIRE;
		}
		consume_skb(skb);
	}
}

static void handle_events(struct shca_kqp *qp, u32 flags)
{
	if ((flags & SHCA_QP_FORCED_OVERFLOW) && qp->hca.state != SHCA_QPS_RESET) {
		if (qp->ibqp->send_cq)
			shca_cq_raise_overflow(qp->ibqp->send_cq);
		if (qp->ibqp->recv_cq)
			shca_cq_raise_overflow(qp->ibqp->recv_cq);
	}
	if (flags & (SHCA_QP_OVERFLOW | SHCA_QP_FORCED_OVERFLOW))
		shca_qp_fail(&qp->hca, SHCA_CQ_OVERFLOW);
	if (flags & SHCA_QP_FORCED_ERROR)
		shca_qp_fail(&qp->hca, SHCA_FAULT_QP_ERROR);
	/* The flag may be from a timer that has been started again since. */
	if ((flags & SHCA_QP_TIMER) && qp->deadline && !ktime_before(ktime_get(), qp->deadline)) {
		qp->deadline = 0;
		shca_qp_timeout(&qp->hca);
	}
}

/* The QP's peer, if that is in this device, idle, and may be reached without packets. */
static struct shca_kqp *borrow_neighbour(struct shca_kqp *qp)
{
	const struct shca_path *path = &qp->hca.attr.path;
	struct shca_kqp *peer;

	if (qp->hca.service != SHCA_RC || !qp->posted || shca_faults_apply(qp->dev) ||
	    !shca_tx_stays_unseen(&qp->dev->net, path))
		return NULL;
	peer = xa_load(&qp->dev->qps, qp->hca.attr.dest_qpn);
	if (!peer || !shca_qp_borrow(peer))
		return NULL;
	if (shca_tx_paths_meet(&qp->dev->net, path, &peer->hca.attr.path))
		return peer;
	shca_qp_give_back(peer);
	return NULL;
}

static void run_engine(struct shca_kqp *qp)
{
	struct shca_kqp *peer = borrow_neighbour(qp);
	struct shca_neighbour neighbour = {};

	if (peer) {
		neighbour.qp = &peer->hca;
		qp->hca.neighbour = &neighbour;
	}
	shca_qp_run(&qp->hca);
	if (peer) {
		qp->hca.neighbour = NULL;
		shca_qp_give_back(peer);
		shca_tx_count_skipped(&qp->dev->net, neighbour.packets, neighbour.bytes);
	}
}

/*
 * Receives posted in the Error state must be flushed, but a process rings no doorbell for them,
 * so its queue is looked at ever more seldom. A kernel poster kicks the QP, unless it saw the
 * old state: the first look covers that.
 */
static void watch_receives(struct shca_kqp *qp)
{
	if (qp->hca.state != SHCA_QPS_ERROR || !qp->rq.ring)
		qp->error_polls = 0;
	else if (!qp->error_polls || (qp->rq.ring->context && !hrtimer_is_queued(&qp->reminder)))
		shca_qp_remind(qp, NSEC_PER_MSEC << min(qp->error_polls++, MAX_ERROR_POLL_SHIFT));
}

struct shca_turn shca_qp_serve(struct shca_kqp *qp, u32 flags)
{
	enum shca_qp_state state = qp->hca.state;
	struct shca_turn turn = {};
	u32 transmitted;

	qp->hca.budget = TURN_PACKETS;
	/* A request that is posted from now on is left to its own doorbell, on its own CPU. */
	qp->posted = shca_ring_posted(qp->sq);
	if (unlikely(qp->held_count))
		shca_spoil_release(qp, shca_outbox_batch());
	/* Packets come first: an ACK among them makes a time-out void. */
	receive(qp, &turn);
	handle_events(qp, flags);
	run_engine(qp);
	transmitted = shca_outbox_flush();
	shca_qp_put_xrc_srq(qp);
	shca_paging_end_turn(&qp->paging);
	watch_receives(qp);
	if (unlikely(qp->hca.state == SHCA_QPS_ERROR && state != SHCA_QPS_ERROR))
		ibdev_info_ratelimited(&qp->dev->ibdev, "QP %u has failed: %s\n", qp->hca.qpn,
				       shca_counter_name(qp->last_cause));

	/*
	 * Packets may still be in this CPU's backlog (veth and lo put them there), where those of
	 * an owner on another CPU would overtake them. RC takes that risk for a lone packet, since
	 * it recovers.
	 */
	turn.again |= qp->hca.budget <= 0 || transmitted > (qp->hca.service == SHCA_RC);
	turn.wire_packets += transmitted;
	return turn;
}
