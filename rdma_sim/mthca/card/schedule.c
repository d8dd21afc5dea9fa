// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When each QP runs: after a doorbell, a packet or its timer, and in turn with the others. */
#include <stdlib.h>

#include "mthca/card/parts.h"

#define BUDGET		   64
#define MOST_FLUSH_WAIT_MS 1024
/* Finding the timers that are due looks at them all, so the more there are, the less often. */
#define REST_PER_TIMER_NS 200

void mt_qp_wake(struct mt_qp *qp)
{
	if (!qp->ready)
		TAILQ_INSERT_TAIL(&mt_card_of(qp->hca.port)->ready, qp, ready_link);
	qp->ready = true;
}

static void rest(struct mt_card *card, struct mt_qp *qp)
{
	if (qp->ready)
		TAILQ_REMOVE(&card->ready, qp, ready_link);
	qp->ready = false;
}

static void stop_timer(struct mt_card *card, struct mt_qp *qp)
{
	if (qp->due)
		TAILQ_REMOVE(&card->timed, qp, timer_link);
	qp->due = 0;
}

void shca_host_timer_start(struct shca_qp *qp, u64 ns)
{
	struct mt_card *card = mt_card_of(qp->port);
	struct mt_qp *own = mt_qp_of(qp);

	if (!own->due)
		TAILQ_INSERT_TAIL(&card->timed, own, timer_link);
	own->due = mt_board_now() + ns;
	card->next_timer = min_t(u64, card->next_timer, own->due);
}

void mt_qp_doom(struct mt_qp *qp, enum shca_counter cause)
{
	qp->doom = cause;
	mt_qp_wake(qp);
}

void mt_qp_release(struct mt_card *card, struct mt_object *object)
{
	struct mt_qp *qp = container_of(object, struct mt_qp, object);

	rest(card, qp);
	stop_timer(card, qp);
	mt_fifo_clear(&qp->sq.posted);
	mt_fifo_clear(&qp->rq.posted);
	free(qp->hca.replies);
}

void mt_qp_deliver(struct mt_card *card, u32 qpn, const struct shca_origin *origin, const u8 *bytes,
		   u32 size)
{
	struct mt_qp *qp = mt_table_find(card, MT_QPS, qpn <= 1 ? card->special_qps[qpn] : qpn);

	if (!qp || qp->hca.qpn != qpn) {
		card->counters[SHCA_RX_UNKNOWN_QP]++;
		return;
	}
	qp->hca.budget = BUDGET;
	shca_qp_receive(&qp->hca, origin, bytes, size);
	mt_qp_wake(qp);
}

static void expire_timers(struct mt_card *card)
{
	u64 now = mt_board_now(), earliest = MT_NEVER, pause = 0;
	struct mt_qp *qp, *next;

	if (now < card->next_timer)
		return;
	for (qp = TAILQ_FIRST(&card->timed); qp; qp = next) {
		next = TAILQ_NEXT(qp, timer_link);
		if (qp->due <= now) {
			stop_timer(card, qp);
			shca_qp_timeout(&qp->hca);
			mt_qp_wake(qp);
		}
		if (qp->due)
			earliest = min_t(u64, earliest, qp->due);
		pause += REST_PER_TIMER_NS;
	}
	card->next_timer = max_t(u64, earliest, now + pause);
}

/* No doorbell tells a mem-free card of a receive that it should flush, so it looks now and then. */
static void watch_receives(struct mt_qp *qp, bool found)
{
	if (qp->due && qp->flush_wait_ms && !found)
		return;
	qp->flush_wait_ms = found || !qp->flush_wait_ms ?
				    1 :
				    min_t(u32, 2 * qp->flush_wait_ms, MOST_FLUSH_WAIT_MS);
	shca_host_timer_start(&qp->hca, qp->flush_wait_ms * MT_MS);
}

static void run(struct mt_card *card, struct mt_qp *qp)
{
	struct shca_qp *hca = &qp->hca;

	if (qp->doom)
		shca_qp_fail(hca, qp->doom);
	qp->doom = SHCA_OK;
	hca->budget = BUDGET;
	card->tunnel.refused = false;
	shca_qp_run(hca);
	if (hca->state == SHCA_QPS_ERROR && mt_memfree(card) && !hca->has_srq)
		watch_receives(qp, hca->budget < BUDGET);
}

/* A QP that found no room for its first packet keeps its place, and waits for the board. */
u64 mt_qps_run(struct mt_card *card)
{
	struct mt_qp *qp, *next, *last;
	bool busy = false;

	expire_timers(card);
	last = TAILQ_LAST(&card->ready, mt_qp_list);
	for (qp = TAILQ_FIRST(&card->ready); qp; qp = next) {
		bool more;

		next = qp == last ? NULL : TAILQ_NEXT(qp, ready_link);
		run(card, qp);
		more = qp->hca.budget <= 0 || qp->doom;
		if (qp->hca.budget < BUDGET || !card->tunnel.refused)
			rest(card, qp);
		if (more || card->tunnel.refused)
			mt_qp_wake(qp);
		busy |= more;
	}
	return busy ? 0 : card->next_timer;
}
