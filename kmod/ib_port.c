// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The InfiniBand port: the verbs' view of its node, and the way in for MADs to its agents. */
#include <linux/utsname.h>
#include <rdma/ib_mad.h>

#include "kmod/device.h"
#include "kmod/settings.h"

static struct shca_fabric *fabric_of(struct ib_device *ibdev)
{
	return to_shca_dev(ibdev)->net.fabric;
}

u64 shca_host_counter(struct shca_port *port, enum shca_counter counter)
{
	return shca_counter_read(&shca_port_dev(port)->net, counter);
}

/* The core's caches of P_Keys, GIDs and the state are refreshed only by these. */
void shca_fabric_events(struct shca_netport *port, u32 events)
{
	static const enum ib_event_type types[] = {
		[ilog2(SHCA_PORT_LOST)] = IB_EVENT_PORT_ERR,
		[ilog2(SHCA_PORT_NEW_LID)] = IB_EVENT_LID_CHANGE,
		[ilog2(SHCA_PORT_NEW_SM)] = IB_EVENT_SM_CHANGE,
		[ilog2(SHCA_PORT_NEW_GIDS)] = IB_EVENT_GID_CHANGE,
		[ilog2(SHCA_PORT_NEW_PKEYS)] = IB_EVENT_PKEY_CHANGE,
		[ilog2(SHCA_PORT_ACTIVATED)] = IB_EVENT_PORT_ACTIVE,
		[ilog2(SHCA_PORT_REREGISTER)] = IB_EVENT_CLIENT_REREGISTER,
	};
	unsigned long bit, bits = events;

	for_each_set_bit(bit, &bits, ARRAY_SIZE(types))
		shca_port_event(shca_netport_dev(port), types[bit]);
}

static int shca_process_mad(struct ib_device *ibdev, int mad_flags, u32 port,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			    u16 *out_pkey_index)
{
	u8 class = in->mad_hdr.mgmt_class;
	struct shca_fabric *fabric = fabric_of(ibdev);
	enum shca_verdict verdict;
	struct shca_node *node;
	unsigned long flags;

	/* Most MADs are for the SA or the CM, and need not wait for the node. */
	if (class != SHCA_CLASS_SUBNET && class != SHCA_CLASS_DIRECTED &&
	    class != SHCA_CLASS_PERFORMANCE)
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	node = shca_fabric_lock(fabric, &flags);
	/* sysfs asks for counters with no work completion. */
	verdict = shca_node_mad(node, (u8 *)out, wc ? wc->slid : 0,
				!(mad_flags & IB_MAD_IGNORE_MKEY));
	shca_fabric_unlock(fabric, flags);

	return IB_MAD_RESULT_SUCCESS | (verdict == SHCA_MAD_REPLY    ? IB_MAD_RESULT_REPLY :
					verdict == SHCA_MAD_CONSUMED ? IB_MAD_RESULT_CONSUMED :
								       0);
}

static int shca_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct shca_fabric *fabric = fabric_of(ibdev);
	u8 info[SHCA_SMP_DATA_BYTES];
	struct shca_node *node;
	unsigned long flags;

	node = shca_fabric_lock(fabric, &flags);
	shca_node_refresh(node);
	memcpy(info, node->info, sizeof(info));
	shca_fabric_unlock_quietly(fabric, flags);

	*attr = (struct ib_port_attr){
		.subnet_prefix = get_unaligned_be64(info + SHCA_PI_GID_PREFIX),
		.state = shca_port_state(info),
		.phys_state = shca_physical_state(info),
		.max_mtu = info[SHCA_PI_MTU_CAP] & 0xf,
		.active_mtu = info[SHCA_PI_MTU_SM_SL] >> 4,
		.gid_tbl_len = SHCA_GUIDS,
		.pkey_tbl_len = SHCA_PKEYS,
		.port_cap_flags = get_unaligned_be32(info + SHCA_PI_CAPABILITIES),
		.max_msg_sz = SHCA_MAX_MESSAGE_BYTES,
		.bad_pkey_cntr = get_unaligned_be16(info + SHCA_PI_PKEY_VIOLATIONS),
		.qkey_viol_cntr = get_unaligned_be16(info + SHCA_PI_QKEY_VIOLATIONS),
		.lid = shca_port_lid(info),
		.lmc = shca_port_lmc(info),
		.sm_lid = get_unaligned_be16(info + SHCA_PI_SM_LID),
		.sm_sl = info[SHCA_PI_MTU_SM_SL] & 0xf,
		.max_vl_num = info[SHCA_PI_VL_CAP] >> 4,
		.subnet_timeout = info[SHCA_PI_REREGISTER_TIMEOUT] & 0x1f,
		.active_width = info[SHCA_PI_WIDTH_ACTIVE],
		.active_speed = info[SHCA_PI_SPEED_ACTIVE_ENABLED] >> 4,
	};
	return 0;
}

static int shca_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	struct shca_fabric *fabric = fabric_of(ibdev);
	unsigned int sequence;

	if ((u32)index >= SHCA_GUIDS)
		return -EINVAL;
	do {
		sequence = read_seqbegin(&fabric->lock);
		memcpy(gid->raw, fabric->node.info + SHCA_PI_GID_PREFIX, 8);
		memcpy(gid->raw + 8, fabric->node.guids[index], 8);
	} while (read_seqretry(&fabric->lock, sequence));
	if (!gid->global.interface_id)
		gid->global.subnet_prefix = 0;
	return 0;
}

static int shca_get_port_immutable(struct ib_device *ibdev, u32 port,
				   struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->gid_tbl_len = SHCA_GUIDS;
	immutable->pkey_tbl_len = SHCA_PKEYS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int shca_modify_port(struct ib_device *ibdev, u32 port, int mask,
			    struct ib_port_modify *change)
{
	struct shca_fabric *fabric = fabric_of(ibdev);
	unsigned long flags;

	if (mask)
		return -EOPNOTSUPP;
	shca_node_set_capabilities(shca_fabric_lock(fabric, &flags), change->set_port_cap_mask,
				   change->clr_port_cap_mask);
	shca_fabric_unlock(fabric, flags);
	return 0;
}

static void describe(struct shca_dev *dev)
{
	unsigned long flags;

	shca_node_set_description(shca_fabric_lock(dev->net.fabric, &flags), dev->ibdev.node_desc);
	shca_fabric_unlock(dev->net.fabric, flags);
}

static int init(struct shca_dev *dev, const char *name)
{
	struct shca_settings *settings = shca_settings_defaults();
	struct ib_device *ibdev = &dev->ibdev;
	int err;

	if (!settings)
		return -ENOMEM;
	/* EUI-64 puts 0xfe here, as a RoCE port on the same netdev does. The switch gets 0xfc. */
	((u8 *)&ibdev->node_guid)[4] = 0xfd;
	err = shca_fabric_create(&dev->net, &dev->port, be64_to_cpu(ibdev->node_guid), settings);
	kfree(settings);
	if (err)
		return err;

	scnprintf(ibdev->node_desc, sizeof(ibdev->node_desc), "%.*s %s",
		  (int)strcspn(utsname()->nodename, "."), utsname()->nodename, name);
	describe(dev);
	return 0;
}

static void set_live(struct shca_dev *dev, bool live)
{
	shca_fabric_enable(dev->net.fabric, live);
	/* Until it has heard that the port is down, the SA client waits to leave its groups. */
	if (!live)
		flush_workqueue(ib_wq);
}

static void update(struct shca_dev *dev)
{
	shca_fabric_update(dev->net.fabric);
}

const struct shca_link_type shca_ib_link = {
	.ops = {
		.query_port = shca_query_port,
		.query_gid = shca_query_gid,
		.get_port_immutable = shca_get_port_immutable,
		.modify_port = shca_modify_port,
		.process_mad = shca_process_mad,
	},
	.init = init,
	.set_live = set_live,
	.update = update,
	.describe = describe,
};
