// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Module entry and exit. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "kmod/device.h"
#include "kmod/event.h"
#include "kmod/qp.h"
#include "kmod/ring.h"

static int __init shca_init(void)
{
	int err = shca_routines_init();

	if (err)
		return err;
	shca_schedule_init();
	err = shca_events_init();
	if (err)
		goto undo_routines;
	shca_paging_queue = alloc_workqueue("softhca_paging", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!shca_paging_queue) {
		err = -ENOMEM;
		goto undo_events;
	}
	err = shca_link_init();
	if (err)
		goto undo_paging;
	return 0;

undo_paging:
	destroy_workqueue(shca_paging_queue);
undo_events:
	shca_events_exit();
undo_routines:
	shca_routines_exit();
	return err;
}

static void __exit shca_exit(void)
{
	shca_link_exit();
	destroy_workqueue(shca_paging_queue);
	shca_schedule_exit();
	shca_events_exit();
	shca_rings_exit();
	/* QPs and routes are freed by callbacks in this module. */
	rcu_barrier();
	shca_routines_exit();
}

module_init(shca_init);
module_exit(shca_exit);

MODULE_DESCRIPTION("InfiniBand and RoCE adapter in software");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("softhca");
MODULE_ALIAS_RDMA_LINK("softhca-ib");
