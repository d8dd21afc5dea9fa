// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. */
#include "provider/ah.h"

DECLARE_DRV_CMD(shca_create_ah, IB_USER_VERBS_CMD_CREATE_AH, empty, rxe_create_ah_resp);

static struct ibv_ah *shca_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct shca_ah *ah = calloc(1, sizeof(*ah));
	struct shca_create_ah_resp answer = {};
	int err;

	if (!ah)
		return NULL;
	err = ibv_cmd_create_ah(pd, &ah->ibah, attr, &answer.ibv_resp, sizeof(answer));
	if (err)
		return shca_fail(ah, err);
	ah->number = answer.ah_num;
	return &ah->ibah;
}

static int shca_destroy_ah(struct ibv_ah *ibah)
{
	return shca_free_unless(ibv_cmd_destroy_ah(ibah), to_shca_ah(ibah));
}

const struct verbs_context_ops shca_ah_ops = {
	.create_ah = shca_create_ah,
	.destroy_ah = shca_destroy_ah,
};
