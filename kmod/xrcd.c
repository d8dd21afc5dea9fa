// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC domains. The core shares them between processes, and the device knows one by its address. */
#include "kmod/device.h"

struct shca_xrcd {
	struct ib_xrcd ibxrcd;
};

static int shca_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return shca_object_charge(ibxrcd->device, SHCA_OBJECT_XRCD) ? 0 : -ENOMEM;
}

static int shca_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	shca_object_uncharge(ibxrcd->device, SHCA_OBJECT_XRCD);
	return 0;
}

const struct ib_device_ops shca_xrcd_ops = {
	.alloc_xrcd = shca_alloc_xrcd,
	.dealloc_xrcd = shca_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, shca_xrcd, ibxrcd),
};
