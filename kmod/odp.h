/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* On-demand paging: regions that pin nothing, and follow their process's page tables. */
#ifndef SHCA_ODP_H
#define SHCA_ODP_H

#include "kmod/mr.h"

/* A QP's page faults. It has at most one under way, and the worker owns the rest meanwhile. */
struct shca_paging {
	bool busy;
	bool failed;
	bool told; /* the engine knows of the failure, which therefore ends with this turn */
	u16 ahead; /* pages that the last fault brought in */
	unsigned long first; /* its page */
};

/* The process may map the page before it is next wanted. */
static inline void shca_paging_end_turn(struct shca_paging *paging)
{
	if (unlikely(paging->told)) {
		paging->told = false;
		WRITE_ONCE(paging->failed, false);
	}
}

/* Ours, so that unloading can wait for a job's last instructions. */
extern struct workqueue_struct *shca_paging_queue;

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

void shca_odp_advertise(struct ib_device_attr *attr);
int shca_odp_create(struct shca_dev *dev, struct shca_mr *mr, u64 start);
/* The region's key is dead, or was never published. */
void shca_odp_destroy(struct shca_odp *odp);
/* As shca_host_key_map(). */
enum shca_mapping shca_odp_map(struct shca_qp *hca, struct shca_odp *odp, u64 offset, bool write,
			       u32 *size, u8 **bytes);

#else

static inline void shca_odp_advertise(struct ib_device_attr *attr)
{
}

static inline int shca_odp_create(struct shca_dev *dev, struct shca_mr *mr, u64 start)
{
	return -EOPNOTSUPP;
}

static inline void shca_odp_destroy(struct shca_odp *odp)
{
}

static inline enum shca_mapping shca_odp_map(struct shca_qp *hca, struct shca_odp *odp, u64 offset,
					     bool write, u32 *size, u8 **bytes)
{
	return SHCA_UNMAPPABLE;
}

#endif

#endif
