/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What one open of the device by a process owns. */
#ifndef SHCA_CONTEXT_H
#define SHCA_CONTEXT_H

#include "kmod/compat.h"

struct shca_context {
	struct ib_ucontext ibcontext;
	struct mutex rings_mutex; /* keeps a ring from being freed while it is being mapped */
	struct xarray rings;	  /* by page offset for mmap() */
};

static inline struct shca_context *to_shca_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct shca_context, ibcontext);
}

static inline struct shca_context *shca_udata_context(struct ib_udata *udata)
{
	return udata ? rdma_udata_to_drv_context(udata, struct shca_context, ibcontext) : NULL;
}

/* Gives user space the driver's part of a verb's answer. A kernel caller gets none. */
static inline int shca_udata_answer(struct ib_udata *udata, void *answer, size_t size)
{
	if (!udata)
		return 0;
	return udata->outlen < size ? -EINVAL : ib_copy_to_udata(udata, answer, size);
}

#endif
