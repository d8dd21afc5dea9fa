// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A device's birth and death.
 *
 * Whatever starts a removal (rdma link del, the netdev, rmmod of this module or of rdma_rxe),
 * the core carries it out in one order. It removes its clients, ours before user space's and
 * the MAD layer's; ours takes the port down and flushes every process's QPs. The clients destroy
 * all objects. Then shca_dealloc_driver() lets go of the netdev.
 */
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rhashtable.h>
#include <net/addrconf.h>
#include <rdma/rdma_netlink.h>

#include "kmod/key.h"
#include "kmod/qp.h"
#include "kmod/settings.h"

#define RXE_ABI_VERSION 2

static struct workqueue_struct *removal_queue;
/* Keeps a removal from overtaking the registration of its device. */
static DEFINE_MUTEX(birth_mutex);

static void remove_device(struct work_struct *work)
{
	struct shca_dev *dev = container_of(work, struct shca_dev, removal);

	mutex_lock(&birth_mutex);
	mutex_unlock(&birth_mutex);
	/* If another removal has begun, this only waits for it. */
	ib_unregister_device(&dev->ibdev);
	put_device(&dev->ibdev.dev);
}

static void schedule_removal(struct shca_dev *dev)
{
	get_device(&dev->ibdev.dev);
	if (!queue_work(removal_queue, &dev->removal))
		put_device(&dev->ibdev.dev);
}

void shca_netport_lost(struct shca_netport *port)
{
	schedule_removal(shca_netport_dev(port));
}

void shca_netport_changed(struct shca_netport *port)
{
	struct shca_dev *dev = shca_netport_dev(port);

	dev->link->update(dev);
}

/* Also undoes any part of a birth that failed. */
static void shca_dealloc_driver(struct ib_device *ibdev)
{
	struct shca_dev *dev = to_shca_dev(ibdev);

	/* That work ends only after this call has, so rmmod can wait for it. */
	schedule_removal(dev);

	rtnl_lock();
	shca_netport_detach(&dev->net);
	rtnl_unlock();
	synchronize_net();

	WARN_ON(!xa_empty(&dev->qps) || !xa_empty(&dev->paths) ||
		memchr_inv(dev->objects, 0, sizeof(dev->objects)));
	if (rcu_access_pointer(dev->groups.tbl))
		rhashtable_destroy(&dev->groups);
	if (rcu_access_pointer(dev->keys.tbl))
		rhashtable_destroy(&dev->keys);
	kobject_put(dev->net_folder);
	if (dev->parent)
		root_device_unregister(dev->parent);
	ibdev->dev.parent = NULL;
	shca_netport_destroy(&dev->net);
}

static const struct ib_device_ops shca_device_ops = {
	.owner = THIS_MODULE,
	/* With these two, the rxe provider in every libibverbs drives the device. */
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,
	.dealloc_driver = shca_dealloc_driver,
};

static int create_parent(struct shca_dev *dev)
{
	static atomic_t serial;
	struct device *parent;
	char name[32];

	snprintf(name, sizeof(name), "softhca.%u", atomic_inc_return(&serial));
	parent = root_device_register(name);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	dev->parent = parent;
	dev->ibdev.dev.parent = parent;
	return 0;
}

static void describe(struct shca_dev *dev, const struct shca_link_type *link,
		     struct net_device *ndev)
{
	static const struct ib_device_ops *const parts[] = {
		&shca_device_ops, &shca_ah_ops,	       &shca_context_ops,  &shca_cq_ops,
		&shca_mr_ops,	  &shca_multicast_ops, &shca_post_ops,	   &shca_qp_ops,
		&shca_query_ops,  &shca_srq_ops,       &shca_settings_ops, &shca_dm_ops,
		&shca_dmabuf_ops, &shca_mw_ops,	       &shca_odp_ops,	   &shca_xrcd_ops,
	};
	static struct lock_class_key paths_class, srqs_class;
	struct ib_device *ibdev = &dev->ibdev;
	int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		ib_set_device_ops(ibdev, parts[i]);
	ib_set_device_ops(ibdev, &link->ops);
	dev->link = link;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, ndev->dev_addr);

	xa_init_flags(&dev->qps, XA_FLAGS_ALLOC);
	xa_init_flags(&dev->paths, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	/* All xarrays of one file share a lock class, but only these are used in interrupts. */
	lockdep_set_class(&dev->paths.xa_lock, &paths_class);
	xa_init_flags(&dev->xrc_srqs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_BH);
	lockdep_set_class(&dev->xrc_srqs.xa_lock, &srqs_class);
	init_rwsem(&dev->qps_rwsem);
	mutex_init(&dev->groups_mutex);
	spin_lock_init(&dev->journal_lock);
	shca_mishaps_setup(dev);
	INIT_WORK(&dev->removal, remove_device);
}

static const char *unsuitable(const struct shca_link_type *link, struct net_device *ndev)
{
	struct ib_device *other;

	if (ndev->type != ARPHRD_ETHER && ndev->type != ARPHRD_LOOPBACK)
		return "it is not an Ethernet interface";
	if (link != &shca_roce_link)
		return NULL;
	if (is_vlan_dev(ndev))
		return "it is a VLAN; add the link on its parent, which serves its VLANs too";
	other = ib_device_get_by_netdev(ndev, RDMA_DRIVER_UNKNOWN);
	if (other) {
		ib_device_put(other);
		return "another driver's RDMA device already uses it";
	}
	return NULL;
}

static int create_device(struct shca_dev *dev, const char *name, struct net_device *ndev,
			 const char **why)
{
	int err;

	err = shca_netport_init(&dev->net, ndev) ?:
		      shca_keys_init(dev)	 ?:
		      shca_multicast_init(dev)	 ?:
		      create_parent(dev)	 ?:
						   dev->link->init(dev, name);
	if (err)
		return err;

	rtnl_lock();
	err = shca_netport_attach(&dev->net);
	if (!err)
		dev->link->update(dev);
	rtnl_unlock();
	if (err == -EEXIST)
		*why = "a softhca device already uses it";
	if (err)
		return err;

	err = ib_register_device(&dev->ibdev, name, NULL);
	if (err == -ENFILE) {
		*why = "the name is in use";
		return -EEXIST;
	}
	return err;
}

static int add_link(const struct shca_link_type *link, const char *name, struct net_device *ndev)
{
	const char *why = unsuitable(link, ndev);
	struct shca_dev *dev;
	int err = -EINVAL;

	if (!why) {
		mutex_lock(&birth_mutex);
		dev = ib_alloc_device(shca_dev, ibdev);
		if (dev)
			describe(dev, link, ndev);
		err = dev ? create_device(dev, name, ndev, &why) : -ENOMEM;
		if (err && dev)
			ib_dealloc_device(&dev->ibdev);
		mutex_unlock(&birth_mutex);
	}
	if (why)
		pr_err("cannot add %s on %s: %s\n", name, netdev_name(ndev), why);
	else if (err)
		pr_err("cannot add %s on %s: %pe\n", name, netdev_name(ndev), ERR_PTR(err));
	return err;
}

static int add_roce_link(const char *name, struct net_device *ndev)
{
	return add_link(&shca_roce_link, name, ndev);
}

static int add_ib_link(const char *name, struct net_device *ndev)
{
	return add_link(&shca_ib_link, name, ndev);
}

static int client_add(struct ib_device *ibdev)
{
	struct shca_dev *dev = to_shca_dev(ibdev);

	if (ibdev->ops.dealloc_driver != shca_dealloc_driver)
		return -EOPNOTSUPP;
	dev->link->set_live(dev, true);
	shca_mishaps_enable(dev, true);
	return 0;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	struct shca_dev *dev = to_shca_dev(ibdev);

	shca_mishaps_enable(dev, false);
	dev->link->set_live(dev, false);
	shca_qps_fail_users(dev);
}

/*
 * The core tells a driver nothing before it starts to remove a device, or to move it to another
 * namespace, but it does tell its clients, the last registered first.
 */
static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.remove = client_remove,
};

static struct rdma_link_ops roce_link = { .type = "softhca", .newlink = add_roce_link };
static struct rdma_link_ops ib_link = { .type = "softhca-ib", .newlink = add_ib_link };

int shca_link_init(void)
{
	int err;

	removal_queue = alloc_workqueue("softhca_remove", WQ_UNBOUND, 0);
	if (!removal_queue)
		return -ENOMEM;
	err = ib_register_client(&client);
	if (err)
		goto undo_queue;
	err = shca_netdev_init();
	if (err)
		goto undo_client;
	rdma_link_register(&roce_link);
	rdma_link_register(&ib_link);
	return 0;

undo_client:
	ib_unregister_client(&client);
undo_queue:
	destroy_workqueue(removal_queue);
	return err;
}

/* Not ib_unregister_driver(), which would remove rxe's devices too. */
void shca_link_exit(void)
{
	rdma_link_unregister(&ib_link);
	rdma_link_unregister(&roce_link);
	shca_netdev_abandon();
	destroy_workqueue(removal_queue);
	ib_unregister_client(&client);
	shca_netdev_exit();
}
