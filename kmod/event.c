// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/event.h"

static struct workqueue_struct *event_queue;

/* A QP that has failed raises none of these, so they came before its error. */
#define BEFORE_ERRORS (BIT(IB_EVENT_COMM_EST) | BIT(IB_EVENT_SQ_DRAINED))

static void call_handler(struct shca_events *events, unsigned long types)
{
	unsigned long type;

	for_each_set_bit(type, &types, BITS_PER_LONG) {
		struct ib_event event = events->event;

		event.event = type;
		(*events->handler)(&event, *events->context);
	}
}

static void deliver(struct work_struct *work)
{
	struct shca_events *events = container_of(work, struct shca_events, work);
	unsigned long pending = xchg(&events->pending, 0);

	call_handler(events, pending & BEFORE_ERRORS);
	call_handler(events, pending & ~BEFORE_ERRORS);
}

void shca_events_setup(struct shca_events *events, const struct ib_event *event,
		       shca_event_handler *handler, void **context)
{
	INIT_WORK(&events->work, deliver);
	events->event = *event;
	events->handler = handler;
	events->context = context;
}

void shca_events_raise(struct shca_events *events, enum ib_event_type type)
{
	if (*events->handler && !test_and_set_bit(type, &events->pending))
		queue_work(event_queue, &events->work);
}

int shca_events_init(void)
{
	/*
	 * Ordered, so that a QP's failure does not overtake the CQ's overflow that caused it.
	 * Storage drivers destroy QPs, and so wait for this queue, on their reclaim paths.
	 */
	event_queue = alloc_ordered_workqueue("softhca_event", WQ_HIGHPRI | WQ_MEM_RECLAIM);
	return event_queue ? 0 : -ENOMEM;
}

void shca_events_exit(void)
{
	destroy_workqueue(event_queue);
}
