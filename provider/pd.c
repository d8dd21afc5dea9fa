// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains. */
#include "provider/provider.h"

static struct ibv_pd *shca_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp answer;
	struct ibv_alloc_pd command;
	int err;

	if (!pd)
		return NULL;
	err = ibv_cmd_alloc_pd(context, pd, &command, sizeof(command), &answer, sizeof(answer));
	return err ? shca_fail(pd, err) : pd;
}

static int shca_dealloc_pd(struct ibv_pd *pd)
{
	return shca_free_unless(ibv_cmd_dealloc_pd(pd), pd);
}

const struct verbs_context_ops shca_pd_ops = {
	.alloc_pd = shca_alloc_pd,
	.dealloc_pd = shca_dealloc_pd,
};
