/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Asynchronous events of a QP, CQ or SRQ. They reach the consumer from a worker, because the
 * verbs forbid a handler to run within the call that caused it.
 */
#ifndef SHCA_EVENT_H
#define SHCA_EVENT_H

#include <rdma/ib_verbs.h>

typedef void (*shca_event_handler)(struct ib_event *event, void *context);

struct shca_events {
	struct work_struct work;
	unsigned long pending; /* a bit for each ib_event_type */
	struct ib_event event;
	/* Where the core keeps these. It changes an XRC receiver's after creating it. */
	shca_event_handler *handler;
	void **context;
};

void shca_events_setup(struct shca_events *events, const struct ib_event *event,
		       shca_event_handler *handler, void **context);
void shca_events_raise(struct shca_events *events, enum ib_event_type type);

/* Nothing may raise another afterwards. */
static inline void shca_events_stop(struct shca_events *events)
{
	cancel_work_sync(&events->work);
}

int shca_events_init(void);
void shca_events_exit(void);

#endif
