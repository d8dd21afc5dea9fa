// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device memory: kernel pages that the provider maps, in order to copy to and from them. */
#include <rdma/ib_user_ioctl_cmds.h>

#include "kmod/abi.h"
#include "kmod/mr.h"
#include "kmod/ring.h"

struct shca_dm {
	struct ib_dm ibdm;
	struct shca_ring *memory;
};

static struct shca_dm_header *header_of(struct ib_dm *ibdm)
{
	return (void *)container_of(ibdm, struct shca_dm, ibdm)->memory->buf;
}

static int shca_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct shca_dm *dm = container_of(ibdm, struct shca_dm, ibdm);

	shca_ring_destroy(dm->memory);
	shca_object_uncharge(ibdm->device, SHCA_OBJECT_DM);
	kfree(dm);
	return 0;
}

/* Nobody sees an address in it, so any alignment that is asked for holds. */
static struct ib_dm *shca_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
				   struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	u32 handle = uverbs_attr_get_uobject(attrs, UVERBS_ATTR_ALLOC_DM_HANDLE)->id;
	struct shca_dm *dm;
	int err;

	if (!attr->length || attr->length > SHCA_MAX_DM_BYTES || handle >= SHCA_DM_PAGE_OFFSET)
		return ERR_PTR(-EINVAL);
	dm = kzalloc(sizeof(*dm), GFP_KERNEL_ACCOUNT);
	if (!dm || !shca_object_charge(ibdev, SHCA_OBJECT_DM)) {
		kfree(dm);
		return ERR_PTR(-ENOMEM);
	}
	dm->ibdm.device = ibdev;
	dm->memory = shca_ring_create_blank(to_shca_context(ibcontext),
					    sizeof(struct shca_dm_header) + attr->length,
					    SHCA_DM_PAGE_OFFSET + handle);
	err = PTR_ERR_OR_ZERO(dm->memory);
	if (err) {
		shca_dealloc_dm(&dm->ibdm, attrs);
		return ERR_PTR(err);
	}
	header_of(&dm->ibdm)->length = attr->length;
	return &dm->ibdm;
}

/* The core has checked the range, and keeps the memory for as long as the region. */
static struct ib_mr *shca_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm,
				    struct ib_dm_mr_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct shca_mr *mr = shca_mr_alloc_user(pd, 0, attr->length,
						attr->access_flags & ~IB_ZERO_BASED);

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	mr->bytes = header_of(ibdm)->bytes + attr->offset;
	return shca_mr_publish(pd, mr, 0);
}

const struct ib_device_ops shca_dm_ops = {
	.alloc_dm = shca_alloc_dm,
	.dealloc_dm = shca_dealloc_dm,
	.reg_dm_mr = shca_reg_dm_mr,
};
