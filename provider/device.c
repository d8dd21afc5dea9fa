// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which devices the provider takes, and opening them. */
#include <stdio.h>
#include <unistd.h>

#include "provider/provider.h"

#define RXE_ABI_VERSION 2

static int shca_query_device(struct ibv_context *context,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp answer;
	size_t answer_size = sizeof(answer);
	int err;

	err = ibv_cmd_query_device_any(context, input, attr, attr_size, &answer, &answer_size);
	if (!err)
		strcpy(attr->orig_attr.fw_ver, "0.0.0");
	return err;
}

static int shca_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port command;

	return ibv_cmd_query_port(context, port, attr, &command, sizeof(command));
}

static void shca_free_context(struct ibv_context *ibcontext)
{
	struct verbs_context *context = container_of(ibcontext, struct verbs_context, context);

	verbs_uninit_context(context);
	free(context);
}

static const struct verbs_context_ops context_ops = {
	.query_device_ex = shca_query_device,
	.query_port = shca_query_port,
	.free_context = shca_free_context,
};

static struct verbs_context *shca_alloc_context(struct ibv_device *device, int fd,
						void *private_data __attribute__((unused)))
{
	static const struct verbs_context_ops *const parts[] = {
		&context_ops,	&shca_ah_ops, &shca_cq_ops,  &shca_mr_ops, &shca_pd_ops,
		&shca_post_ops, &shca_qp_ops, &shca_srq_ops, NULL,
	};
	struct ib_uverbs_get_context_resp answer;
	struct ibv_get_context command;
	struct verbs_context *context;
	int err;

	context = _verbs_init_and_alloc_context(device, fd, sizeof(*context), NULL,
						RDMA_DRIVER_RXE);
	if (!context)
		return NULL;
	err = ibv_cmd_get_context(context, &command, sizeof(command), &answer, sizeof(answer));
	if (err) {
		verbs_uninit_context(context);
		return shca_fail(context, err);
	}
	for (size_t i = 0; parts[i]; i++)
		verbs_set_ops(context, parts[i]);
	return context;
}

/*
 * struct ibv_qp_ex has grown within one private ABI, and moved the fields behind it. A library
 * of another release than our headers would write them in the wrong place.
 */
static bool library_agrees_on_layout(void)
{
	struct verbs_qp probe[2] = { { .comp_mask = VERBS_QP_EX } };

	return ibv_qp_to_qp_ex(&probe->qp);
}

/* softhca shares rxe's driver ID, but only its devices have this folder. */
static bool shca_match_device(struct verbs_sysfs_dev *device)
{
	char folder[sizeof(device->ibdev_path) + sizeof("/softhca")];

	snprintf(folder, sizeof(folder), "%s/softhca", device->ibdev_path);
	if (access(folder, F_OK))
		return false;
	if (library_agrees_on_layout())
		return true;
	fprintf(stderr,
		"softhca: not driving %s: the provider was built for another rdma-core release\n",
		device->ibdev_name);
	return false;
}

static struct verbs_device *shca_alloc_device(struct verbs_sysfs_dev *device
					      __attribute__((unused)))
{
	return calloc(1, sizeof(struct verbs_device));
}

static void shca_uninit_device(struct verbs_device *device)
{
	free(device);
}

/* libibverbs asks the providers that name a device's driver ID before any other. */
static const struct verbs_match_ent driver_ids[] = { VERBS_DRIVER_ID(RDMA_DRIVER_RXE), {} };

static const struct verbs_device_ops device_ops = {
	.name = "softhca",
	.match_min_abi_version = RXE_ABI_VERSION,
	.match_max_abi_version = RXE_ABI_VERSION,
	.match_table = driver_ids,
	.match_device = shca_match_device,
	.alloc_device = shca_alloc_device,
	.uninit_device = shca_uninit_device,
	.alloc_context = shca_alloc_context,
};

PROVIDER_DRIVER(softhca, device_ops)
