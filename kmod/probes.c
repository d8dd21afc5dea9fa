// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Compiled once for each PROBE_x below. If that succeeds, probes.h defines SHCA_HAVE_x. */
#include <rdma/ib_verbs.h>

#define EXISTS(name) static_assert(__same_type(name, name))
#define OPS	     (*(const struct ib_device_ops *)0)

#ifdef PROBE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#endif

#ifdef PROBE_HRTIMER_SETUP
EXISTS(hrtimer_setup);
#endif

#ifdef PROBE_SYSTEM_DFL_WQ
EXISTS(system_dfl_wq);
#endif

#ifdef PROBE_FLUSH_AND_ATOMIC_WRITE
static_assert(IB_WR_FLUSH != IB_WR_ATOMIC_WRITE);
#endif

#ifdef PROBE_UMEM_GET_VA
#include <rdma/ib_umem.h>
EXISTS(ib_umem_get_va);
#endif

#ifdef PROBE_DMAH
EXISTS(OPS.alloc_dmah);
#endif

#ifdef PROBE_DMA_BUF
#include <linux/dma-buf.h>
EXISTS(dma_buf_vmap_unlocked);
static_assert(!__same_type(OPS.reg_user_mr_dmabuf, struct ib_mr *(*)(struct ib_pd *, u64, u64, u64,
								     int, int, struct ib_udata *)));
#endif

#ifdef PROBE_CREATE_CQ_BUNDLE
static_assert(__same_type(OPS.create_cq, int (*)(struct ib_cq *, const struct ib_cq_init_attr *,
						 struct uverbs_attr_bundle *)));
#endif

#ifdef PROBE_RESIZE_USER_CQ
EXISTS(OPS.resize_user_cq);
#endif
