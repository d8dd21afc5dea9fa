// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Multicast groups, and which QPs are in them. */
#include <linux/rhashtable.h>

#include "kmod/fault.h"
#include "kmod/qp.h"

struct group_name {
	struct shca_gid gid;
	u64 mlid; /* zero on RoCE; wide, so that the key has no padding */
};

struct group {
	struct group_name name;
	struct rhash_head node;
	struct list_head members;
	u32 size;
	struct rcu_head rcu;
};

struct member {
	struct list_head node;
	struct shca_kqp *qp;
	u32 attachments; /* the core wants a detach for each attach that succeeded */
	struct rcu_head rcu;
};

static const struct rhashtable_params table_params = {
	.head_offset = offsetof(struct group, node),
	.key_offset = offsetof(struct group, name),
	.key_len = sizeof(struct group_name),
	.automatic_shrinking = true,
};

int shca_multicast_init(struct shca_dev *dev)
{
	return rhashtable_init(&dev->groups, &table_params);
}

void shca_deliver_multicast(struct shca_netport *port, const struct shca_gid *gid, u16 mlid,
			    struct sk_buff *skb)
{
	const struct group_name name = { *gid, mlid };
	struct group *group = rhashtable_lookup(&shca_netport_dev(port)->groups, &name,
						table_params);
	struct member *member;

	if (!group) {
		shca_drop(port, SHCA_RX_UNKNOWN_QP, 1, SHCA_MULTICAST_QPN, 0);
		kfree_skb(skb);
		return;
	}
	list_for_each_entry_rcu(member, &group->members, node) {
		struct sk_buff *clone = skb_clone(skb, GFP_ATOMIC);

		if (clone)
			shca_qp_enqueue(member->qp, clone);
		else
			shca_count(port, SHCA_RX_OVERRUN, 1);
	}
	consume_skb(skb);
}

static struct group_name name_of(const struct shca_dev *dev, const union ib_gid *gid, u16 lid)
{
	struct group_name name = { .mlid = dev->net.fabric ? lid : 0 };

	memcpy(&name.gid, gid, sizeof(name.gid));
	return name;
}

static struct group *group_create(struct shca_dev *dev, const struct group_name *name)
{
	struct group *group;
	int err;

	if (atomic_read(&dev->groups.nelems) >= SHCA_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->name = *name;
	INIT_LIST_HEAD(&group->members);

	err = shca_netport_join(&dev->net, shca_gid_addr(&group->name.gid));
	if (!err) {
		err = rhashtable_insert_fast(&dev->groups, &group->node, table_params);
		if (!err)
			return group;
		shca_netport_leave(&dev->net, shca_gid_addr(&group->name.gid));
	}
	kfree(group);
	return ERR_PTR(err);
}

static void group_destroy_if_empty(struct shca_dev *dev, struct group *group)
{
	if (group->size)
		return;
	rhashtable_remove_fast(&dev->groups, &group->node, table_params);
	shca_netport_leave(&dev->net, shca_gid_addr(&group->name.gid));
	kfree_rcu(group, rcu);
}

static struct member *find_member(struct group *group, const struct shca_kqp *qp)
{
	struct member *member;

	list_for_each_entry(member, &group->members, node)
		if (member->qp == qp)
			return member;
	return NULL;
}

static int add_member(struct group *group, struct shca_kqp *qp)
{
	struct member *member = find_member(group, qp);

	if (!member) {
		if (group->size == SHCA_MAX_GROUP_QPS)
			return -ENOMEM;
		member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
		if (!member)
			return -ENOMEM;
		member->qp = qp;
		list_add_tail_rcu(&member->node, &group->members);
		group->size++;
	}
	member->attachments++;
	return 0;
}

static int shca_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct shca_dev *dev = to_shca_dev(ibqp->device);
	const struct group_name name = name_of(dev, gid, lid);
	struct group *group;
	int err;

	if (shca_fault_fails(ibqp->device, SHCA_FAULT_ATTACH_MCAST))
		return -ENOMEM;
	mutex_lock(&dev->groups_mutex);
	group = rhashtable_lookup_fast(&dev->groups, &name, table_params);
	if (!group)
		group = group_create(dev, &name);
	err = PTR_ERR_OR_ZERO(group);
	if (!err) {
		err = add_member(group, to_shca_kqp(ibqp));
		group_destroy_if_empty(dev, group);
	}
	mutex_unlock(&dev->groups_mutex);
	return err;
}

static int shca_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct shca_dev *dev = to_shca_dev(ibqp->device);
	const struct group_name name = name_of(dev, gid, lid);
	struct member *member = NULL;
	struct group *group;

	mutex_lock(&dev->groups_mutex);
	group = rhashtable_lookup_fast(&dev->groups, &name, table_params);
	if (group)
		member = find_member(group, to_shca_kqp(ibqp));
	if (member && !--member->attachments) {
		list_del_rcu(&member->node);
		kfree_rcu(member, rcu);
		group->size--;
		group_destroy_if_empty(dev, group);
	}
	mutex_unlock(&dev->groups_mutex);
	return member ? 0 : -EINVAL;
}

const struct ib_device_ops shca_multicast_ops = {
	.attach_mcast = shca_attach_mcast,
	.detach_mcast = shca_detach_mcast,
};
