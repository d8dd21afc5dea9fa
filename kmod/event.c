// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/event.h"

static struct workqueue_struct *event_queue;

static void deliver(struct work_struct *work)
{
	struct shca_events *events = container_of(work, struct shca_events, work);
	unsigned long type, pending = xchg(&events->pending, 0);

	for_each_set_bit(type, &pending, BITS_PER_LONG) {
		struct ib_event event = events->event;

		event.event = type;
		(*events->handler)(&event, *events->context);
	}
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
	/* Storage drivers destroy QPs, and so wait for this queue, on their reclaim paths. */
	event_queue = alloc_workqueue("softhca_event", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return event_queue ? 0 : -ENOMEM;
}

void shca_events_exit(void)
{
	destroy_workqueue(event_queue);
}
