// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A doorbell is normally served within its system call, which is best for latency. But small
 * requests sent one by one spend nearly all their time in the network stack. So when a process
 * keeps ringing as soon as it is served, the device waits for a few doorbells' worth of time, and
 * then sends all that has gathered as one bundle. Meanwhile our provider does not ring at all.
 *
 * A process that waits for each answer rings just as hastily. Only a trial tells the two apart:
 * a hold that gathers too little puts the next one off for sixteen times as long.
 */
#include "kmod/abi.h"
#include "kmod/balance.h"
#include "kmod/qp.h"

#define SMALL_BYTES    SZ_8K
#define LEAST_PATIENCE 8
#define MOST_PATIENCE  8192
#define LEAST_BATCH    4
#define GOOD_BATCH     64
#define HOLD_COSTS     4
#define MAX_COST_NS    (250U * NSEC_PER_USEC)

/* When this CPU's last doorbell, of any QP, was served */
static DEFINE_PER_CPU(u32, last_served);

static void set_holding(struct shca_kqp *qp, bool holding)
{
	qp->doorbell.holding = holding;
	WRITE_ONCE(*(u32 *)((u8 *)qp->sq->buf + SHCA_RING_WATCHED_OFFSET), holding);
}

/* A guess from the first entry. A wrong one costs only the ring's owner time. */
static bool newest_is_small(const struct shca_ring *sq)
{
	const struct rxe_send_wqe *slot = shca_ring_slot(sq, shca_ring_producer(sq) - 1);

	return !READ_ONCE(slot->dma.num_sge) || READ_ONCE(slot->dma.sge[0].length) <= SMALL_BYTES;
}

static void consider_hold(struct shca_kqp *qp, u32 now)
{
	struct shca_doorbell *bell = &qp->doorbell;
	u32 cost = READ_ONCE(bell->cost);

	if (!newest_is_small(qp->sq) ||
	    (!bell->streaming && now - READ_ONCE(bell->served) > 2 * cost)) {
		bell->hasty = 0;
		return;
	}
	if (!bell->streaming && ++bell->hasty < bell->patience)
		return;

	if (!bell->streaming)
		bell->hold_ns = HOLD_COSTS * cost;
	bell->first = shca_ring_producer(qp->sq) - 1;
	set_holding(qp, true);
	hrtimer_start(&bell->timer, bell->hold_ns, HRTIMER_MODE_REL_PINNED_SOFT);
}

static void learn(struct shca_doorbell *bell, u32 gathered)
{
	u32 cost = READ_ONCE(bell->cost);

	if (gathered >= LEAST_BATCH)
		bell->patience = LEAST_PATIENCE;
	else if (!bell->streaming)
		bell->patience = min(16 * bell->patience, MOST_PATIENCE);
	bell->streaming = gathered >= LEAST_BATCH;
	bell->hasty = 0;
	if (gathered >= GOOD_BATCH)
		bell->hold_ns = max(bell->hold_ns - bell->hold_ns / 4, cost / 2);
	else
		bell->hold_ns = min(bell->hold_ns + bell->hold_ns / 4, HOLD_COSTS * cost);
}

static void end_hold(struct shca_kqp *qp)
{
	spin_lock_bh(&qp->post_lock);
	learn(&qp->doorbell, (shca_ring_producer(qp->sq) - qp->doorbell.first) & qp->sq->mask);
	set_holding(qp, false);
	spin_unlock_bh(&qp->post_lock);
	/* This has the full barrier that pairs with the provider's, before the ring is read. */
	shca_qp_kick(qp, SHCA_QP_WORK);
}

static enum hrtimer_restart hold_expired(struct hrtimer *timer)
{
	end_hold(container_of(timer, struct shca_kqp, doorbell.timer));
	return HRTIMER_NORESTART;
}

void shca_doorbell_flush(struct shca_kqp *qp)
{
	if (hrtimer_cancel(&qp->doorbell.timer))
		end_hold(qp);
}

/* The requests are in the ring already. Refused, they must not run later. */
static int ring_too_early(struct shca_kqp *qp)
{
	int err = 0;

	shca_qp_acquire(qp);
	if (qp->hca.state < SHCA_QPS_RTS) {
		shca_ring_consume(qp->sq, shca_ring_posted(qp->sq));
		err = -EINVAL;
	}
	shca_qp_release(qp);
	return err;
}

int shca_doorbell_ring(struct shca_kqp *qp)
{
	enum shca_qp_state state = READ_ONCE(qp->hca.state);
	struct shca_doorbell *bell = &qp->doorbell;
	u32 start = 0, end, cost;
	bool holding;

	if (state < SHCA_QPS_RTS)
		return ring_too_early(qp);

	spin_lock_bh(&qp->post_lock);
	if (!bell->holding) {
		start = ktime_get_ns();
		shca_balance_note_doorbell(qp, start - this_cpu_read(last_served) <=
						       READ_ONCE(bell->cost));
		if (state == SHCA_QPS_RTS)
			consider_hold(qp, start);
	}
	holding = bell->holding;
	spin_unlock_bh(&qp->post_lock);
	if (holding)
		return 0;

	shca_qp_kick(qp, SHCA_QP_WORK);
	end = ktime_get_ns();
	cost = READ_ONCE(bell->cost);
	WRITE_ONCE(bell->cost, cost - cost / 4 + min_t(u32, end - start, MAX_COST_NS) / 4);
	WRITE_ONCE(bell->served, end);
	this_cpu_write(last_served, end);
	return 0;
}

void shca_doorbell_setup(struct shca_kqp *qp)
{
	qp->doorbell.patience = LEAST_PATIENCE;
	hrtimer_setup(&qp->doorbell.timer, hold_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_SOFT);
}
