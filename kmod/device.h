/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A device and its one port.
 *
 * Lock order, outermost first: a QP's mutex; ownership of a QP (schedule.c); the CPU's lock
 * (netdev/cpu.h); then either one queue's lock, or a window's and then regions' (hca/host.h). An
 * on-demand region's mirror has a mutex that comes before the region's lock. No lock but the CPU's
 * is held across a transmit, and none across a kernel consumer's handler.
 */
#ifndef SHCA_DEVICE_H
#define SHCA_DEVICE_H

#include <linux/rhashtable-types.h>

#include "hca/fault/rule.h"
#include "hca/port.h"
#include "hca/report/report.h"
#include "kmod/compat.h"
#include "kmod/mishap.h"
#include "netdev/netport.h"

#define SHCA_MAX_OBJECTS	SZ_1M /* of each kind */
#define SHCA_MAX_WR		(SZ_1M - 1)
#define SHCA_MAX_CQE		(SZ_4M - 1)
#define SHCA_MAX_FAST_REG_PAGES 8192
#define SHCA_MAX_DM_BYTES	SZ_4M /* in one allocation */
#define SHCA_MAX_GROUPS		8192
#define SHCA_MAX_GROUP_QPS	256

enum shca_object {
	SHCA_OBJECT_PD,
	SHCA_OBJECT_CQ,
	SHCA_OBJECT_SRQ,
	SHCA_OBJECT_MR,
	SHCA_OBJECT_MW,
	SHCA_OBJECT_XRCD,
	SHCA_OBJECT_DM,
	SHCA_OBJECT_KINDS,
};

struct shca_dev;

/* What differs between a RoCE port and an InfiniBand port */
struct shca_link_type {
	const struct ib_device_ops ops;
	int (*init)(struct shca_dev *dev, const char *name);
	/* A port is live, and may raise events, while the core has its device enabled. */
	void (*set_live)(struct shca_dev *dev, bool live);
	void (*update)(struct shca_dev *dev);	/* the netdev has changed; under the RTNL */
	void (*describe)(struct shca_dev *dev); /* so has the node description; optional */
};

extern const struct shca_link_type shca_roce_link, shca_ib_link;

struct shca_dev {
	struct ib_device ibdev;
	const struct shca_link_type *link;
	struct shca_port port;
	struct shca_netport net;

	/* Readers need only RCU. */
	struct xarray qps;
	struct xarray paths; /* by address handle number */
	struct rhashtable keys;
	struct rhashtable groups;
	struct mutex groups_mutex;     /* for writers of @groups and of their member lists */
	struct rw_semaphore qps_rwsem; /* held for writing, it keeps every QP alive */
	u32 next_qpn;
	u32 next_path;
	struct xarray xrc_srqs; /* its readers take its lock */
	u32 next_srqn;
	atomic_t objects[SHCA_OBJECT_KINDS];

	/* RoCE only */
	spinlock_t state_lock; /* for the next three */
	bool live;
	bool active; /* as last announced */
	u32 port_caps;
	struct kobject *net_folder;
	char net_link[IFNAMSIZ]; /* under the RTNL */

	struct device *parent;
	struct work_struct removal;

	struct shca_faults faults;
	const char *refusal; /* of the last rule that was written */
	struct shca_mishaps mishaps;

	spinlock_t journal_lock; /* innermost, and taken in any context */
	struct shca_journal journal;
};

static inline struct shca_dev *to_shca_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct shca_dev, ibdev);
}

static inline struct shca_dev *shca_port_dev(struct shca_port *port)
{
	return container_of(port, struct shca_dev, port);
}

static inline struct shca_dev *shca_netport_dev(struct shca_netport *net)
{
	return container_of(net, struct shca_dev, net);
}

static inline void shca_port_event(struct shca_dev *dev, enum ib_event_type type)
{
	const struct ib_event event = { .device = &dev->ibdev,
					.element.port_num = 1,
					.event = type };

	ib_dispatch_event(&event);
}

static inline bool shca_object_charge(struct ib_device *ibdev, enum shca_object kind)
{
	return atomic_add_unless(&to_shca_dev(ibdev)->objects[kind], 1, SHCA_MAX_OBJECTS);
}

static inline void shca_object_uncharge(struct ib_device *ibdev, enum shca_object kind)
{
	atomic_dec(&to_shca_dev(ibdev)->objects[kind]);
}

/* Each verbs object's file has its share of the device's operations. */
extern const struct ib_device_ops shca_ah_ops, shca_context_ops, shca_cq_ops, shca_dm_ops,
	shca_dmabuf_ops, shca_mr_ops, shca_multicast_ops, shca_mw_ops, shca_odp_ops, shca_post_ops,
	shca_qp_ops, shca_query_ops, shca_srq_ops, shca_xrcd_ops;

/* link.c */
int shca_link_init(void);
void shca_link_exit(void);

/* routines.c */
int shca_routines_init(void);
void shca_routines_exit(void);

#endif
