// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC domains. */
#include "provider/provider.h"

static struct ibv_xrcd *shca_open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *init)
{
	struct verbs_xrcd *xrcd = calloc(1, sizeof(*xrcd));
	struct ib_uverbs_open_xrcd_resp answer;
	struct ibv_open_xrcd command;
	int err;

	if (!xrcd)
		return NULL;
	err = ibv_cmd_open_xrcd(context, xrcd, sizeof(*xrcd), init, &command, sizeof(command),
				&answer, sizeof(answer));
	return err ? shca_fail(xrcd, err) : &xrcd->xrcd;
}

static int shca_close_xrcd(struct ibv_xrcd *ibxrcd)
{
	struct verbs_xrcd *xrcd = container_of(ibxrcd, struct verbs_xrcd, xrcd);

	return shca_free_unless(ibv_cmd_close_xrcd(xrcd), xrcd);
}

const struct verbs_context_ops shca_xrcd_ops = {
	.open_xrcd = shca_open_xrcd,
	.close_xrcd = shca_close_xrcd,
};
