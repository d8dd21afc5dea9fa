// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. Their verbs can be called from any context. */
#include "kmod/ah.h"

#include <rdma/rdma_user_rxe.h>

#include "kmod/context.h"
#include "kmod/fault.h"

/* Apart from the handle, which the core frees without waiting for RCU readers. */
struct shca_ah_path {
	struct shca_path path;
	const void *pd;
	struct rcu_head rcu;
};

struct shca_ah {
	struct ib_ah ibah;
	struct shca_ah_path *entry;
	u32 number; /* never zero, and not soon used again */
};

static struct shca_ah *to_shca_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct shca_ah, ibah);
}

int shca_path_from_attr(struct shca_path *path, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*path = (struct shca_path){
		.dlid = rdma_ah_get_dlid(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
		.sl = rdma_ah_get_sl(attr) & 0xf,
		.global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
	};
	if (!path->global)
		return 0;

	memcpy(&path->sgid, &grh->sgid_attr->gid, sizeof(path->sgid));
	memcpy(&path->dgid, &grh->dgid, sizeof(path->dgid));
	path->sgid_index = grh->sgid_attr->index;
	path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	path->traffic_class = grh->traffic_class;
	path->hop_limit = grh->hop_limit;

	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE &&
	    ipv6_addr_v4mapped(shca_gid_addr(&path->sgid)) !=
		    ipv6_addr_v4mapped(shca_gid_addr(&path->dgid)))
		return -EINVAL;
	return 0;
}

void shca_path_to_attr(const struct shca_path *path, struct ib_device *ibdev,
		       struct rdma_ah_attr *attr)
{
	*attr = (struct rdma_ah_attr){ .type = rdma_ah_find_type(ibdev, 1) };
	rdma_ah_set_port_num(attr, 1);
	rdma_ah_set_dlid(attr, path->dlid);
	rdma_ah_set_path_bits(attr, path->path_bits);
	rdma_ah_set_sl(attr, path->sl);
	if (path->global) {
		rdma_ah_set_grh(attr, NULL, path->flow_label, path->sgid_index, path->hop_limit,
				path->traffic_class);
		memcpy(&attr->grh.dgid, &path->dgid, sizeof(path->dgid));
	}
}

u32 shca_ah_number(struct ib_ah *ibah)
{
	return to_shca_ah(ibah)->number;
}

bool shca_ah_resolve(struct shca_dev *dev, const void *pd, u32 number, struct shca_path *path)
{
	const struct shca_ah_path *entry = xa_load(&dev->paths, number);

	if (!entry || entry->pd != pd)
		return false;
	*path = entry->path;
	return true;
}

static int shca_destroy_ah(struct ib_ah *ibah, u32 destroy_flags)
{
	struct xarray *paths = &to_shca_dev(ibah->device)->paths;
	struct shca_ah *ah = to_shca_ah(ibah);
	unsigned long flags;

	xa_lock_irqsave(paths, flags);
	__xa_erase(paths, ah->number);
	xa_unlock_irqrestore(paths, flags);
	kfree_rcu(ah->entry, rcu);
	return 0;
}

static int publish(struct shca_dev *dev, struct shca_ah *ah)
{
	unsigned long flags;
	int err;

	xa_lock_irqsave(&dev->paths, flags);
	err = __xa_alloc_cyclic(&dev->paths, &ah->number, ah->entry, XA_LIMIT(1, SHCA_MAX_OBJECTS),
				&dev->next_path, GFP_ATOMIC);
	xa_unlock_irqrestore(&dev->paths, flags);
	return err < 0 ? -ENOMEM : 0;
}

static int shca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	struct rxe_create_ah_resp answer = {};
	struct shca_ah *ah = to_shca_ah(ibah);
	int err;

	if (shca_fault_fails(ibah->device, SHCA_FAULT_CREATE_AH))
		return -ENOMEM;
	ah->entry = kmalloc(sizeof(*ah->entry),
			    init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC);
	if (!ah->entry)
		return -ENOMEM;
	ah->entry->pd = ibah->pd;
	err = shca_path_from_attr(&ah->entry->path, init->ah_attr) ?:
		      publish(to_shca_dev(ibah->device), ah);
	if (err) {
		kfree(ah->entry);
		return err;
	}

	answer.ah_num = ah->number;
	err = shca_udata_answer(udata, &answer, sizeof(answer));
	if (err)
		shca_destroy_ah(ibah, 0);
	return err;
}

static int shca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	shca_path_to_attr(&to_shca_ah(ibah)->entry->path, ibah->device, attr);
	return 0;
}

const struct ib_device_ops shca_ah_ops = {
	.create_ah = shca_create_ah,
	.create_user_ah = shca_create_ah,
	.query_ah = shca_query_ah,
	.destroy_ah = shca_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, shca_ah, ibah),
};
