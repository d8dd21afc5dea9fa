/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An open device port, and how to address it. */
#ifndef VERBS_PORT_H
#define VERBS_PORT_H

#include "expect.h"

#define PORT_NUM    1
#define PORT_SYNTAX "DEVICE:GID_INDEX[:NETNS]"

/* Linux's values for what rdma-core 44 has no name for. */
#define ACCESS_FLUSH_GLOBAL (1 << 8)
#define CAP_FLUSH_GLOBAL    (1ULL << 38)
#define CAP_ATOMIC_WRITE    (1ULL << 40)

struct port {
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_port_attr attr;
	union ibv_gid gid;
	int gid_index;
};

void port_open(struct port *port, const char *spec);
/* The file name of the library that drives @context. */
const char *provider_of(const struct ibv_context *context);
/* Skips the case unless softhca's own provider drives @port. */
void port_need_own_provider(const struct port *port);
bool port_has(const struct port *port, uint64_t capability);
bool port_is_infiniband(const struct port *port);
bool port_is_ipv4(const struct port *port);
/* The ACK time-out for a QP of @port that is not meant to run out. */
uint8_t port_timeout(const struct port *port, uint8_t wanted);
struct ibv_ah_attr port_path(const struct port *from, const struct port *to);

#endif
