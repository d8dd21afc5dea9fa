// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "port.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOP_LIMIT 64

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	for (int i = 0; devices && devices[i] && !context; i++)
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			context = ibv_open_device(devices[i]);
	if (!context)
		errx(EXIT_FAILURE, "cannot open device %s", name);
	ibv_free_device_list(devices);
	return context;
}

static struct ibv_context *open_device_in(const char *name, const char *netns)
{
	int home = open("/proc/self/ns/net", O_RDONLY);
	struct ibv_context *context;
	char path[PATH_MAX];
	int away;

	snprintf(path, sizeof(path), "/run/netns/%s", netns);
	away = open(path, O_RDONLY);
	if (home < 0 || away < 0 || setns(away, CLONE_NEWNET))
		err(EXIT_FAILURE, "cannot enter namespace %s", netns);
	context = open_device(name);
	if (setns(home, CLONE_NEWNET))
		err(EXIT_FAILURE, "cannot leave namespace %s", netns);
	close(away);
	close(home);
	return context;
}

void port_open(struct port *port, const char *spec)
{
	char *copy = strdup(spec);
	char *netns = copy;
	const char *device = strsep(&netns, ":");
	const char *gid_index = strsep(&netns, ":");

	if (!device || !gid_index)
		errx(EXIT_FAILURE, "'%s' is not " PORT_SYNTAX, spec);
	port->gid_index = (int)strtol(gid_index, NULL, 10);
	port->context = netns ? open_device_in(device, netns) : open_device(device);
	free(copy);

	if (ibv_query_device(port->context, &port->limits) ||
	    ibv_query_port(port->context, PORT_NUM, &port->attr) ||
	    ibv_query_gid(port->context, PORT_NUM, port->gid_index, &port->gid))
		err(EXIT_FAILURE, "cannot query %s", spec);
	if (port->attr.state != IBV_PORT_ACTIVE)
		errx(EXIT_FAILURE, "the port of %s is not active", spec);
}

const char *provider_of(const struct ibv_context *context)
{
	Dl_info library;

	if (!dladdr(context->ops.post_send, &library))
		errx(EXIT_FAILURE, "cannot find the provider");
	return basename(library.dli_fname);
}

void port_need_own_provider(const struct port *port)
{
	if (!strstr(provider_of(port->context), "softhca"))
		skip_case("only softhca's own provider promises this");
}

bool port_has(const struct port *port, uint64_t capability)
{
	struct ibv_device_attr_ex attr;

	assert_ok(ibv_query_device_ex(port->context, NULL, &attr));
	return attr.device_cap_flags_ex & capability;
}

bool port_is_infiniband(const struct port *port)
{
	return port->attr.link_layer == IBV_LINK_LAYER_INFINIBAND;
}

bool port_is_ipv4(const struct port *port)
{
	return IN6_IS_ADDR_V4MAPPED(port->gid.raw);
}

/* Both software devices claim no vendor, and only ours has that folder. */
static bool is_rxe(const struct port *port)
{
	char ours[PATH_MAX];

	snprintf(ours, sizeof(ours), "%s/softhca", port->context->device->ibdev_path);
	return port->limits.vendor_id == 0xffffff && access(ours, F_OK);
}

/*
 * rxe warns and fails its QP if it resends a READ whose response is only late: check_ack() in
 * rxe_comp.c then meets a packet out of order. So a stalled virtual CPU must not make it resend.
 */
uint8_t port_timeout(const struct port *port, uint8_t wanted)
{
	const uint8_t nine_seconds = 21;

	return is_rxe(port) ? nine_seconds : wanted;
}

struct ibv_ah_attr port_path(const struct port *from, const struct port *to)
{
	return (struct ibv_ah_attr){
		.port_num = PORT_NUM,
		.dlid = to->attr.lid,
		.is_global = !port_is_infiniband(from),
		.grh.dgid = to->gid,
		.grh.sgid_index = from->gid_index,
		.grh.hop_limit = HOP_LIMIT,
	};
}
