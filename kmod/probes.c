// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Compiled once for each PROBE_x below. If that succeeds, probes.h defines SHCA_HAVE_x. */
#include <rdma/ib_verbs.h>

#ifdef PROBE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#endif

#ifdef PROBE_FLUSH_AND_ATOMIC_WRITE
static_assert(IB_WR_FLUSH != IB_WR_ATOMIC_WRITE);
#endif

#ifdef PROBE_DMA_BUF
#include <linux/dma-buf.h>
static_assert(__same_type(dma_buf_vmap_unlocked(NULL, NULL), int) &&
	      __same_type(((const struct ib_device_ops *)0)->reg_user_mr_dmabuf,
			  struct ib_mr *(*)(struct ib_pd *, u64, u64, u64, int, int,
					    struct uverbs_attr_bundle *)));
#endif

#ifdef PROBE_CREATE_CQ_BUNDLE
static_assert(__same_type(((const struct ib_device_ops *)0)->create_cq,
			  int (*)(struct ib_cq *, const struct ib_cq_init_attr *,
				  struct uverbs_attr_bundle *)));
#endif
