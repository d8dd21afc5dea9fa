/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A memory region, for the files that give one its memory. */
#ifndef SHCA_MR_H
#define SHCA_MR_H

#include "kmod/key.h"

struct dma_buf;
struct shca_odp;

/* With none of @pages, @bytes and @odp it is a DMA region, whose addresses are the kernel's own. */
struct shca_mr {
	struct ib_mr ibmr;
	struct shca_key_entry entry;
	struct ib_umem *umem;
	struct shca_odp *odp;
	u8 *bytes; /* of device memory or a dma-buf, in one piece */
	struct dma_buf *dmabuf;
	void *dmabuf_start;
	/* The rest changes only with the key held exclusively. */
	u8 **pages;
	u32 page_count;
	u32 max_pages;
	u32 page_shift;
	u32 first_offset; /* of the region in its first page */
	struct rcu_head rcu;
};

static inline struct shca_mr *shca_key_mr(struct shca_key *region)
{
	return container_of(region, struct shca_mr, entry.key);
}

/* A process's region, with no memory yet. */
struct shca_mr *shca_mr_alloc_user(struct ib_pd *pd, u64 iova, u64 length, int access);
/* Ends a registration, which has failed so far if @err is set. */
struct ib_mr *shca_mr_publish(struct ib_pd *pd, struct shca_mr *mr, int err);
int shca_mr_prepare(struct ib_mr *ibmr);

/* dmabuf.c */
void shca_dmabuf_release(struct shca_mr *mr);

#endif
