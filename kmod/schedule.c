// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Who runs the engine, and when.
 *
 * A QP has one owner at a time. Whoever has an event for it sets a flag, and becomes the owner
 * if there was none; an owner lets go only when no flag is set. So nobody on the data path waits
 * for a QP. Each CPU serves one QP at a time, under shca_cpu_lock() and RCU: a QP that
 * is kicked from within another joins the CPU's list. Work beyond a budget goes on in a tasklet,
 * which lets the network stack run in between and moves to ksoftirqd under load.
 */
#include <linux/interrupt.h>

#include "kmod/balance.h"
#include "kmod/outbox.h"
#include "kmod/qp.h"
#include "netdev/cpu.h"
#include "netdev/receive.h"

#define TURNS		8 /* before a CPU does something else */
#define MAX_QUEUED_SKBS 1024
#define MOST_WAITING	32 /* QPs on a CPU, for it to be given another's */

struct runner {
	/* Under shca_cpu_lock() */
	bool running;
	struct list_head ready;

	struct llist_head deferred;
	struct list_head backlog; /* the tasklet's own */
	atomic_t waiting;	  /* on those two lists */
	struct tasklet_struct tasklet;
	call_single_data_t call;
	atomic_t called;
};

static DEFINE_PER_CPU_ALIGNED(struct runner, runners);

void shca_qp_remind(struct shca_kqp *qp, u64 ns)
{
	if (!hrtimer_is_queued(&qp->reminder) || hrtimer_get_remaining(&qp->reminder) > ns)
		hrtimer_start_range_ns(&qp->reminder, ns, ns / 16, HRTIMER_MODE_REL_SOFT);
}

void shca_host_timer_start(struct shca_qp *hca, u64 ns)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);

	qp->deadline = ktime_add_ns(ktime_get(), ns);
	/* The slack lets the timers of many QPs share an interrupt. */
	hrtimer_start_range_ns(&qp->timer, qp->deadline, ns / 8, HRTIMER_MODE_ABS_SOFT);
}

/* True if the runner's tasklet must be scheduled for it. */
static bool add_waiting(struct runner *runner, struct shca_kqp *qp)
{
	atomic_inc(&runner->waiting);
	return llist_add(&qp->deferred, &runner->deferred);
}

static void defer(struct shca_kqp *qp)
{
	struct runner *runner = get_cpu_ptr(&runners);

	if (add_waiting(runner, qp))
		tasklet_schedule(&runner->tasklet);
	put_cpu_ptr(&runners);
}

static void answer_call(void *data)
{
	struct runner *runner = data;

	/* With its barrier, whoever finds this set has queued its QP before the tasklet looks. */
	atomic_xchg(&runner->called, 0);
	tasklet_schedule(&runner->tasklet);
}

/*
 * False if @cpu is offline, which it cannot become while this one is not preemptible, or if it is
 * falling behind. Doing the work itself is all that slows a poster down: thousands of QPs could
 * otherwise wait there for longer than their peers retry.
 */
static bool defer_to(struct shca_kqp *qp, int cpu)
{
	struct runner *runner = per_cpu_ptr(&runners, cpu);
	bool taken;

	preempt_disable();
	taken = cpu_online(cpu) && atomic_read(&runner->waiting) < MOST_WAITING;
	if (taken && add_waiting(runner, qp) && !atomic_xchg(&runner->called, 1))
		smp_call_function_single_async(cpu, &runner->call);
	preempt_enable();
	return taken;
}

static void let_go(struct runner *runner, struct shca_kqp *qp)
{
	if (atomic_cmpxchg(&qp->flags, SHCA_QP_OWNED, 0) != SHCA_QP_OWNED)
		list_add_tail(&qp->ready, &runner->ready);
}

/* The caller owns @qp, and no longer does afterwards. */
static void take_turn(struct runner *runner, struct shca_kqp *qp)
{
	u32 flags = atomic_fetch_and(SHCA_QP_OWNED, &qp->flags);
	struct shca_turn turn = shca_qp_serve(qp, flags);

	shca_balance_note_turn(qp, turn.wire_packets);
	if (flags & SHCA_QP_WANTED)
		complete(&qp->handover);
	else if (turn.again)
		defer(qp);
	else
		let_go(runner, qp);
	shca_outbox_finish();
}

bool shca_qp_borrow(struct shca_kqp *qp)
{
	return !atomic_cmpxchg(&qp->flags, 0, SHCA_QP_OWNED);
}

void shca_qp_give_back(struct shca_kqp *qp)
{
	let_go(this_cpu_ptr(&runners), qp);
}

/* Needs shca_cpu_lock(). The caller owns @qp, and no longer does afterwards. */
static void run(struct shca_kqp *qp)
{
	struct runner *runner = this_cpu_ptr(&runners);
	int turns = TURNS;

	list_add_tail(&qp->ready, &runner->ready);
	if (runner->running)
		return;

	runner->running = true;
	rcu_read_lock();
	while ((qp = list_first_entry_or_null(&runner->ready, struct shca_kqp, ready))) {
		list_del(&qp->ready);
		if (turns-- > 0)
			take_turn(runner, qp);
		else
			defer(qp);
	}
	rcu_read_unlock();
	runner->running = false;
}

static void run_deferred(struct tasklet_struct *tasklet)
{
	struct runner *runner = from_tasklet(runner, tasklet, tasklet);
	struct llist_node *newest = llist_del_all(&runner->deferred);
	struct shca_kqp *qp, *next;
	int turns = TURNS;

	llist_for_each_entry_safe(qp, next, llist_reverse_order(newest), deferred)
		list_add_tail(&qp->ready, &runner->backlog);

	shca_cpu_lock();
	list_for_each_entry_safe(qp, next, &runner->backlog, ready) {
		if (!turns--) {
			tasklet_schedule(tasklet);
			break;
		}
		list_del(&qp->ready);
		atomic_dec(&runner->waiting);
		run(qp);
	}
	shca_cpu_unlock();
}

static bool become_owner(struct shca_kqp *qp, u32 flags)
{
	return !(atomic_fetch_or(flags | SHCA_QP_OWNED, &qp->flags) & SHCA_QP_OWNED);
}

/* Like run(), but perhaps on another CPU. */
static void dispatch(struct shca_kqp *qp, u32 wire_packets)
{
	int cpu = shca_balance_choose(qp, wire_packets);

	if (cpu == smp_processor_id() || !defer_to(qp, cpu))
		run(qp);
}

void shca_qp_kick(struct shca_kqp *qp, enum shca_qp_flag event)
{
	shca_cpu_lock();
	if (become_owner(qp, event))
		dispatch(qp, 0);
	shca_cpu_unlock();
}

void shca_qp_kick_later(struct shca_kqp *qp, enum shca_qp_flag event)
{
	if (become_owner(qp, event))
		defer(qp);
}

void shca_qp_enqueue(struct shca_kqp *qp, struct sk_buff *skb)
{
	const struct shca_rx_cb *cb = shca_rx_cb(skb);
	u32 wire_packets = cb->way == SHCA_WIRE ? shca_rx_datagrams(cb) : 0;

	if (skb_queue_len_lockless(&qp->packets) >= MAX_QUEUED_SKBS) {
		shca_count(&qp->dev->net, SHCA_RX_OVERRUN, 1);
		kfree_skb(skb);
		return;
	}
	spin_lock(&qp->packets.lock);
	__skb_queue_tail(&qp->packets, skb);
	spin_unlock(&qp->packets.lock);
	if (become_owner(qp, SHCA_QP_WORK))
		dispatch(qp, wire_packets);
}

void shca_deliver(struct shca_netport *port, u32 qpn, struct sk_buff *skb)
{
	struct shca_kqp *qp = xa_load(&shca_netport_dev(port)->qps, qpn);

	if (qp) {
		shca_qp_enqueue(qp, skb);
	} else {
		shca_drop(port, SHCA_RX_UNKNOWN_QP, 1, qpn, 0);
		kfree_skb(skb);
	}
}

/* An owner hands over after its next turn, so the wait is short. */
void shca_qp_acquire(struct shca_kqp *qp)
{
	mutex_lock(&qp->mutex);
	if (become_owner(qp, SHCA_QP_WANTED))
		atomic_andnot(SHCA_QP_WANTED, &qp->flags);
	else
		wait_for_completion(&qp->handover);
}

void shca_qp_release(struct shca_kqp *qp)
{
	shca_cpu_lock();
	run(qp);
	shca_cpu_unlock();
	mutex_unlock(&qp->mutex);
}

void shca_qp_retire(struct shca_kqp *qp)
{
	shca_qp_acquire(qp);
	mutex_unlock(&qp->mutex);
	hrtimer_cancel(&qp->timer);
	hrtimer_cancel(&qp->reminder);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	shca_qp_kick(container_of(timer, struct shca_kqp, timer), SHCA_QP_TIMER);
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart reminder_expired(struct hrtimer *timer)
{
	shca_qp_kick(container_of(timer, struct shca_kqp, reminder), SHCA_QP_WORK);
	return HRTIMER_NORESTART;
}

void shca_schedule_setup(struct shca_kqp *qp)
{
	skb_queue_head_init(&qp->packets);
	mutex_init(&qp->mutex);
	init_completion(&qp->handover);
	hrtimer_setup(&qp->timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	hrtimer_setup(&qp->reminder, reminder_expired, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
}

void shca_schedule_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct runner *runner = per_cpu_ptr(&runners, cpu);

		INIT_LIST_HEAD(&runner->ready);
		INIT_LIST_HEAD(&runner->backlog);
		tasklet_setup(&runner->tasklet, run_deferred);
		INIT_CSD(&runner->call, answer_call, runner);
	}
}

void shca_schedule_exit(void)
{
	int cpu;

	/* A call can arrive after the tasklet has served its QP. */
	kick_all_cpus_sync();
	for_each_possible_cpu(cpu)
		tasklet_kill(&per_cpu_ptr(&runners, cpu)->tasklet);
}
