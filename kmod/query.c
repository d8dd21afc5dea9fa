// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the device says of itself: its limits, its name, its P_Keys and its counters. */
#include "hca/subnet/node.h"
#include "hca/transport/qp.h"
#include "kmod/abi.h"
#include "kmod/odp.h"

/* 134 ms: a busy CPU can be that slow to answer. */
#define ACK_DELAY 15

#define STAT(id, text) { .name = #text },
static const struct rdma_stat_desc stat_descs[] = { SHCA_CAUSES(STAT) SHCA_STATISTICS(STAT) };

static void add_provider_capabilities(struct ib_device_attr *attr)
{
	attr->device_cap_flags |= IB_DEVICE_XRC;
	attr->odp_caps.per_transport_caps.xrc_odp_caps =
		attr->odp_caps.per_transport_caps.rc_odp_caps;
	attr->max_dm_size = SHCA_MAX_DM_BYTES;
	attr->timestamp_mask = U64_MAX;
	attr->hca_core_clock = NSEC_PER_MSEC;
}

static int shca_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;

	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = SHCA_VENDOR_ID,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_MGT_EXTENSIONS |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    SHCA_DEVICE_NEWER_OPCODES,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_mr_size = (u64)INT_MAX / sizeof(void *) * PAGE_SIZE,
		.page_size_cap = GENMASK_ULL(31, 12),
		.max_qp = SHCA_MAX_OBJECTS,
		.max_qp_wr = SHCA_MAX_WR,
		.max_send_sge = SHCA_MAX_SGE,
		.max_recv_sge = SHCA_MAX_SGE,
		.max_sge_rd = SHCA_MAX_SGE,
		.max_cq = SHCA_MAX_OBJECTS,
		.max_cqe = SHCA_MAX_CQE,
		.max_mr = SHCA_MAX_OBJECTS,
		.max_mw = SHCA_MAX_OBJECTS,
		.max_pd = SHCA_MAX_OBJECTS,
		.max_ah = SHCA_MAX_OBJECTS,
		.max_srq = SHCA_MAX_OBJECTS,
		.max_srq_wr = SHCA_MAX_WR,
		.max_srq_sge = SHCA_MAX_SGE,
		.max_qp_rd_atom = SHCA_MAX_READ_DEPTH,
		.max_qp_init_rd_atom = SHCA_MAX_READ_DEPTH,
		.max_res_rd_atom = SHCA_MAX_READ_DEPTH * SHCA_MAX_OBJECTS,
		.atomic_cap = IB_ATOMIC_GLOB,
		.max_mcast_grp = SHCA_MAX_GROUPS,
		.max_mcast_qp_attach = SHCA_MAX_GROUP_QPS,
		.max_total_mcast_qp_attach = SHCA_MAX_GROUPS * SHCA_MAX_GROUP_QPS,
		.max_fast_reg_page_list_len = SHCA_MAX_FAST_REG_PAGES,
		.max_pkeys = ibdev->port_data[1].immutable.pkey_tbl_len,
		.local_ca_ack_delay = ACK_DELAY,
	};
	shca_odp_advertise(attr);
	if (udata && udata->outlen == sizeof(struct shca_query_device_answer))
		add_provider_capabilities(attr);
	return 0;
}

static int shca_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	struct shca_dev *dev = to_shca_dev(ibdev);

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	if (dev->link->describe)
		dev->link->describe(dev);
	return 0;
}

static int shca_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index >= ibdev->port_data[1].immutable.pkey_tbl_len)
		return -EINVAL;
	*pkey = READ_ONCE(to_shca_dev(ibdev)->port.pkeys[index]);
	return 0;
}

static struct rdma_hw_stats *shca_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so no value is ever served stale. */
	return rdma_alloc_hw_stats_struct(stat_descs, ARRAY_SIZE(stat_descs), 0);
}

static int shca_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			     int index)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(stat_descs); i++)
		stats->value[i] = shca_counter_read(&to_shca_dev(ibdev)->net, i + 1);
	return ARRAY_SIZE(stat_descs);
}

const struct ib_device_ops shca_query_ops = {
	.query_device = shca_query_device,
	.modify_device = shca_modify_device,
	.query_pkey = shca_query_pkey,
	.alloc_hw_port_stats = shca_alloc_hw_port_stats,
	.get_hw_stats = shca_get_hw_stats,
};
