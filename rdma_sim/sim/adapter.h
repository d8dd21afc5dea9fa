/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A simulated adapter with one RoCE port: the engine's host. */
#ifndef SIM_ADAPTER_H
#define SIM_ADAPTER_H

#include "hca/transport/qp.h"

#define SIM_MAX_QPS  8
#define SIM_MAX_KEYS 4096

struct sim_key;
struct sim_qp;

/* The liberties that host.h gives a host. All zero, it takes none. */
struct sim_quirks {
	u32 busy;     /* percentage of packets that are told "not now" */
	u32 absent;   /* percentage of regions that start with an absent page */
	u32 batching; /* percentage of arrivals that no run follows at once */
	u32 shunning; /* percentage of runs that do without the QP's neighbour */
	u32 budget;   /* the greatest */
};

/* What the adapter is plugged into. None of these may enter the engine. */
struct sim_hooks {
	void (*transmit)(struct sim_qp *qp, const u8 *frame, u32 size);
	void (*complete)(struct sim_qp *qp, const struct shca_completion *wc);
	void (*event)(struct sim_qp *qp, enum shca_event event);
};

struct sim_adapter {
	struct shca_port port;
	struct shca_gid gid;
	const struct sim_hooks *hooks;
	struct sim_quirks quirks;
	u32 counters[SHCA_COUNTERS];
	struct shca_journal journal;
	u32 qp_count;
	u32 key_count;
	struct sim_qp *qps[SIM_MAX_QPS];
	struct sim_key *keys[SIM_MAX_KEYS];
};

static inline struct sim_adapter *sim_adapter_of(struct shca_port *port)
{
	return container_of(port, struct sim_adapter, port);
}

struct sim_adapter *sim_adapter_create(struct shca_gid gid, const struct sim_hooks *hooks);
struct shca_path sim_adapter_path(const struct sim_adapter *adapter, struct shca_gid to);
/* A sim_receive_fn, for a struct sim_adapter */
void sim_adapter_receive(void *receiver, const u8 *frame, u32 size);

#endif
