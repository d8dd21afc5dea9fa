// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts and protection domains. */
#include "kmod/context.h"

#include "kmod/fault.h"
#include "kmod/ring.h"

/* The engine knows a PD by its address alone. */
struct shca_pd {
	struct ib_pd ibpd;
};

static int shca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct shca_context *context = to_shca_context(ibcontext);

	if (shca_fault_fails(ibcontext->device, SHCA_FAULT_OPEN_DEVICE))
		return -ENOMEM;
	mutex_init(&context->rings_mutex);
	xa_init_flags(&context->rings, XA_FLAGS_ALLOC1);
	return 0;
}

static void shca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct shca_context *context = to_shca_context(ibcontext);

	WARN_ON(!xa_empty(&context->rings));
	xa_destroy(&context->rings);
	mutex_destroy(&context->rings_mutex);
}

/*
 * Having this verb lets the core remove the device while processes have it open. Their rings
 * are ordinary pages that each mapping holds, so there is nothing to take away from them.
 */
static void shca_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

/* A process that imports the context needs nothing but what the core tells it. */
static int shca_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	return 0;
}

static int shca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	return shca_ring_mmap(to_shca_context(ibcontext), vma);
}

static int shca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	if (shca_fault_fails(ibpd->device, SHCA_FAULT_ALLOC_PD))
		return -ENOMEM;
	return shca_object_charge(ibpd->device, SHCA_OBJECT_PD) ? 0 : -ENOMEM;
}

static int shca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	if (shca_fault_fails_destroy(ibpd->device, SHCA_FAULT_DEALLOC_PD, udata))
		return -EIO;
	shca_object_uncharge(ibpd->device, SHCA_OBJECT_PD);
	return 0;
}

const struct ib_device_ops shca_context_ops = {
	.alloc_ucontext = shca_alloc_ucontext,
	.dealloc_ucontext = shca_dealloc_ucontext,
	.disassociate_ucontext = shca_disassociate_ucontext,
	.query_ucontext = shca_query_ucontext,
	.mmap = shca_mmap,
	.alloc_pd = shca_alloc_pd,
	.dealloc_pd = shca_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, shca_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, shca_pd, ibpd),
};
