// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows. The engine binds and invalidates them. */
#include "kmod/fault.h"
#include "kmod/key.h"

/* Apart from the window, which the core frees without waiting for RCU readers. */
struct shca_window_key {
	struct shca_key_entry entry;
	struct rcu_head rcu;
};

struct shca_mw {
	struct ib_mw ibmw;
	struct shca_window_key *key;
};

static int shca_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct shca_mw *mw = container_of(ibmw, struct shca_mw, ibmw);
	int err;

	if (shca_fault_fails(ibmw->device, SHCA_FAULT_ALLOC_MW))
		return -ENOMEM;
	mw->key = kzalloc(sizeof(*mw->key), GFP_KERNEL_ACCOUNT);
	if (!mw->key)
		return -ENOMEM;
	shca_key_setup(&mw->key->entry,
		       ibmw->type == IB_MW_TYPE_1 ? SHCA_KEY_WINDOW_1 : SHCA_KEY_WINDOW_2,
		       ibmw->pd);
	err = shca_key_publish(to_shca_dev(ibmw->device), &mw->key->entry);
	if (err)
		kfree(mw->key);
	else
		ibmw->rkey = mw->key->entry.key.value;
	return err;
}

static int shca_dealloc_mw(struct ib_mw *ibmw)
{
	struct shca_mw *mw = container_of(ibmw, struct shca_mw, ibmw);

	shca_key_withdraw(to_shca_dev(ibmw->device), &mw->key->entry);
	kfree_rcu(mw->key, rcu);
	return 0;
}

const struct ib_device_ops shca_mw_ops = {
	.alloc_mw = shca_alloc_mw,
	.dealloc_mw = shca_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, shca_mw, ibmw),
};
