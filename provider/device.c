// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which devices the provider takes, and opening them. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "provider/provider.h"

#define RXE_ABI_VERSION 2

static int shca_query_device(struct ibv_context *context,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct {
		struct ib_uverbs_ex_query_device_resp core;
		struct shca_query_device_answer driver;
	} answer = {};
	size_t answer_size = sizeof(answer);
	struct ibv_device_attr_ex all;
	int err;

	/* Only the extended query tells the device that it is this provider that asks. */
	err = ibv_cmd_query_device_any(context, input, &all, sizeof(all), &answer.core,
				       &answer_size);
	if (err)
		return err;
	strcpy(all.orig_attr.fw_ver, "0.0.0");
	memset(attr, 0, attr_size);
	memcpy(attr, &all, attr_size < sizeof(all) ? attr_size : sizeof(all));
	return 0;
}

/* As with ConnectX adapters, the whole count of ticks is in tv_nsec. */
static int shca_query_rt_values(struct ibv_context *context __attribute__((unused)),
				struct ibv_values_ex *values)
{
	struct timespec now;

	if (!check_comp_mask(values->comp_mask, IBV_VALUES_MASK_RAW_CLOCK))
		return EINVAL;
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	values->raw_clock = (struct timespec){ .tv_nsec = now.tv_sec * 1000000000L + now.tv_nsec };
	return 0;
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
	.query_rt_values = shca_query_rt_values,
	.free_context = shca_free_context,
};

static struct verbs_context *open_context(struct ibv_device *device, int fd, bool imported)
{
	static const struct verbs_context_ops *const parts[] = {
		&context_ops, &shca_ah_ops,   &shca_cq_ops, &shca_mr_ops,
		&shca_pd_ops, &shca_post_ops, &shca_qp_ops, &shca_srq_ops,
		&shca_dm_ops, &shca_xrcd_ops, NULL,
	};
	struct ib_uverbs_get_context_resp answer;
	struct ibv_get_context command;
	struct verbs_context *context;
	int err;

	context = _verbs_init_and_alloc_context(device, fd, sizeof(*context), NULL,
						RDMA_DRIVER_RXE);
	if (!context)
		return NULL;
	err = imported ? ibv_cmd_query_context(&context->context, NULL) :
			 ibv_cmd_get_context(context, &command, sizeof(command), &answer,
					     sizeof(answer));
	if (err) {
		verbs_uninit_context(context);
		return shca_fail(context, err);
	}
	for (size_t i = 0; parts[i]; i++)
		verbs_set_ops(context, parts[i]);
	return context;
}

static struct verbs_context *shca_alloc_context(struct ibv_device *device, int fd,
						void *private_data __attribute__((unused)))
{
	return open_context(device, fd, false);
}

static struct verbs_context *shca_import_context(struct ibv_device *device, int fd)
{
	return open_context(device, fd, true);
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
	.import_context = shca_import_context,
};

PROVIDER_DRIVER(softhca, device_ops)
