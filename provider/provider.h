/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the provider share. Each kind of object gives its own table of verbs. */
#ifndef SHCA_PROVIDER_H
#define SHCA_PROVIDER_H

#include <errno.h>
#include <stdlib.h>

#include <infiniband/driver.h>
#include <kernel-abi/rdma_user_rxe.h>
#include <rdma/rdma_user_rxe.h>

#include "kmod/abi.h"

extern const struct verbs_context_ops shca_ah_ops, shca_cq_ops, shca_dm_ops, shca_mr_ops,
	shca_pd_ops, shca_post_ops, shca_qp_ops, shca_srq_ops, shca_xrcd_ops;

/* Ends a verb that was to create @object. */
static inline void *shca_fail(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

/* Ends a verb that was to destroy @object, which lives on if the kernel refused. */
static inline int shca_free_unless(int err, void *object)
{
	if (!err)
		free(object);
	return err;
}

#endif
