/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The kernel's side of a queue pair. */
#ifndef SHCA_KMOD_QP_H
#define SHCA_KMOD_QP_H

#include <linux/hrtimer.h>

#include "hca/transport/qp.h"
#include "kmod/device.h"
#include "kmod/doorbell.h"
#include "kmod/event.h"
#include "kmod/odp.h"
#include "kmod/rq.h"

#define SHCA_BUSY_RETRY_NS (50LL * NSEC_PER_USEC)

struct shca_rx_packet;

/*
 * Order of death: leave the device's table; become the owner and stay it, so that the engine
 * never runs again; stop the timers and events; free the rings. A packet that found the QP
 * earlier can still touch @flags and @packets, so this memory waits for an RCU grace period.
 */
struct shca_kqp {
	atomic_t flags; /* enum shca_qp_flag */
	struct sk_buff_head packets;
	struct llist_node deferred;
	struct list_head ready;

	struct ib_qp *ibqp;
	struct shca_dev *dev;
	struct mutex mutex; /* among the verbs that wait to become the owner */
	struct completion handover;
	spinlock_t post_lock; /* among kernel posters, or a process's doorbells */
	struct shca_doorbell doorbell;
	struct shca_ring *sq;
	struct shca_rq rq;    /* has no ring if the QP has an SRQ */
	struct ib_xrcd *xrcd; /* of an XRC receiver */
	struct ib_qp_cap cap;
	struct shca_events events;
	struct rcu_head rcu;

	/* The rest is the owner's. */
	struct hrtimer timer;
	ktime_t deadline;	 /* of the engine's timer, or zero */
	struct hrtimer reminder; /* for work that no event will announce */
	struct list_head held;	 /* packets that a fault rule keeps back */
	u32 held_count;
	u32 error_polls;
	struct shca_paging paging;
	struct ib_srq *xrc_srq; /* the last that this turn has used */
	enum shca_counter last_cause;
	int bulk_cpu; /* where it last had a heavy turn, and when */
	unsigned long bulk_time;
	u32 retired;  /* send requests, since the last reset */
	u32 posted;   /* and not retired, as far as the owner has looked */
	void *copies; /* of the requests that the engine works on */
	struct shca_qp hca;
};

enum shca_qp_flag {
	SHCA_QP_OWNED = BIT(0),
	SHCA_QP_WANTED = BIT(1), /* by a verb that sleeps on @handover */
	/* Events for the owner */
	SHCA_QP_WORK = BIT(2),
	SHCA_QP_TIMER = BIT(3),
	SHCA_QP_OVERFLOW = BIT(4),
	SHCA_QP_FORCED_OVERFLOW = BIT(5),
	SHCA_QP_FORCED_ERROR = BIT(6),
};

/* The core frees this without waiting for RCU readers, so the QP itself is apart. */
struct shca_ibqp {
	struct ib_qp ibqp;
	struct shca_kqp *qp;
};

static inline struct shca_kqp *to_shca_kqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct shca_ibqp, ibqp)->qp;
}

static inline struct shca_kqp *shca_hca_kqp(struct shca_qp *hca)
{
	return container_of(hca, struct shca_kqp, hca);
}

/* qp.c */
/* The owner enters SQE or Error, in which nothing is sent, and flushes all that is posted. */
void shca_qp_flush(struct shca_kqp *qp, enum shca_qp_state state);
void shca_qps_fail_users(struct shca_dev *dev);

/* qp_attr.c */
int shca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int shca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init);

/* work.c */
void shca_qp_put_xrc_srq(struct shca_kqp *qp);

/* turn.c */
struct shca_turn {
	bool again;	  /* the next turn must be on this CPU, after its network softirq */
	u32 wire_packets; /* to and from a netdev */
};

/* The owner handles the events in @flags. Needs RCU and shca_cpu_lock(). */
struct shca_turn shca_qp_serve(struct shca_kqp *qp, u32 flags);
void shca_qp_take(struct shca_kqp *qp, const struct shca_rx_packet *packet);

/* schedule.c */
void shca_schedule_setup(struct shca_kqp *qp);
/* Gives the QP an event and, if it has no owner, serves it now. Needs interrupts on. */
void shca_qp_kick(struct shca_kqp *qp, enum shca_qp_flag event);
/* The same from any context, with the work done in a softirq soon. */
void shca_qp_kick_later(struct shca_kqp *qp, enum shca_qp_flag event);
/* Consumes @skb. Needs RCU and shca_cpu_lock(). */
void shca_qp_enqueue(struct shca_kqp *qp, struct sk_buff *skb);
/* The owner asks for a turn within about @ns. */
void shca_qp_remind(struct shca_kqp *qp, u64 ns);
/* Within another QP's turn, becomes the owner if there is none. */
bool shca_qp_borrow(struct shca_kqp *qp);
void shca_qp_give_back(struct shca_kqp *qp);
/* Sleeps until the caller is the owner. */
void shca_qp_acquire(struct shca_kqp *qp);
void shca_qp_release(struct shca_kqp *qp);
/* Becomes the owner for good, and stops the timers. */
void shca_qp_retire(struct shca_kqp *qp);
void shca_schedule_init(void);
void shca_schedule_exit(void);

/* multicast.c */
int shca_multicast_init(struct shca_dev *dev);

#endif
