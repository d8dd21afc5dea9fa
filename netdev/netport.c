// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The list of ports, and the netdev events and multicast groups that concern them. */
#include "netdev/netport.h"

#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "hca/wire/icrc.h"
#include "hca/wire/packet.h"
#include "netdev/pages.h"
#include "netdev/receive.h"
#include "netdev/route.h"
#include "netdev/tunnel.h"

/* Written under the RTNL, read under it or RCU. */
static LIST_HEAD(ports);

u64 shca_counter_read(const struct shca_netport *port, enum shca_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(port->counters, cpu)[counter]);
	return sum;
}

int shca_netport_init(struct shca_netport *port, struct net_device *ndev)
{
	INIT_LIST_HEAD(&port->node);
	dev_hold(ndev);
	port->ndev = ndev;
	port->counters = __alloc_percpu(SHCA_COUNTERS * sizeof(u64), sizeof(u64));
	if (!port->counters)
		return -ENOMEM;
	/* Packets in flight keep the socket, so it lives in the namespace that never ends. */
	return sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &port->backlog);
}

void shca_netport_destroy(struct shca_netport *port)
{
	if (port->fabric)
		shca_fabric_destroy(port->fabric);
	if (port->backlog)
		sock_release(port->backlog);
	free_percpu(port->counters);
	dev_put(port->ndev);
}

struct shca_netport *shca_netport_find(const struct net_device *ndev, bool infiniband)
{
	struct shca_netport *port;

	list_for_each_entry_rcu(port, &ports, node, lockdep_rtnl_is_held())
		if (port->ndev == ndev && !!port->fabric == infiniband)
			return port;
	return NULL;
}

int shca_netport_attach(struct shca_netport *port)
{
	ASSERT_RTNL();
	if (port->ndev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (shca_netport_find(port->ndev, port->fabric))
		return -EEXIST;
	list_add_tail_rcu(&port->node, &ports);
	return 0;
}

void shca_netport_detach(struct shca_netport *port)
{
	ASSERT_RTNL();
	if (!list_empty(&port->node))
		list_del_rcu(&port->node);
}

bool shca_netport_link_up(const struct shca_netport *port)
{
	return netif_running(port->ndev) && netif_carrier_ok(port->ndev);
}

u16 shca_netport_roce_mtu(const struct shca_netport *port)
{
	int room = (int)READ_ONCE(port->ndev->mtu) - SHCA_IPV6_BYTES - SHCA_UDP_BYTES -
		   SHCA_MAX_DATA_HEADERS - SHCA_ICRC_BYTES;

	return room < 256 ? 0 : rounddown_pow_of_two(min(room, SHCA_MAX_MTU));
}

int shca_netport_join(struct shca_netport *port, const struct in6_addr *group)
{
	struct in_device *in_dev;
	int err = -EADDRNOTAVAIL;

	/* The switch replicates InfiniBand multicast, and sends it to this port's own address. */
	if (port->fabric)
		return 0;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(port->ndev);
	if (!ipv6_addr_v4mapped(group)) {
		if (__in6_dev_get(port->ndev))
			err = ipv6_dev_mc_inc(port->ndev, group);
	} else if (in_dev) {
		ip_mc_inc_group(in_dev, group->s6_addr32[3]);
		err = 0;
	}
	rtnl_unlock();
	shca_route_forget();
	return err;
}

void shca_netport_leave(struct shca_netport *port, const struct in6_addr *group)
{
	struct in_device *in_dev;

	if (port->fabric)
		return;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(port->ndev);
	if (!ipv6_addr_v4mapped(group))
		ipv6_dev_mc_dec(port->ndev, group);
	else if (in_dev)
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	rtnl_unlock();
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct shca_netport *port;

	list_for_each_entry(port, &ports, node) {
		if (port->ndev != ndev)
			continue;
		/* A move to another namespace arrives as NETDEV_UNREGISTER too. */
		if (event == NETDEV_UNREGISTER)
			shca_netport_lost(port);
		else
			shca_netport_changed(port);
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = netdev_event };

int shca_netdev_init(void)
{
	int err = shca_route_init();

	if (err)
		return err;
	err = shca_tunnel_init();
	if (err)
		goto undo_route;
	err = shca_receive_init();
	if (err)
		goto undo_tunnel;
	err = register_netdevice_notifier(&notifier);
	if (err)
		goto undo_receive;
	return 0;

undo_receive:
	shca_receive_exit();
undo_tunnel:
	shca_tunnel_exit();
undo_route:
	shca_route_exit();
	return err;
}

void shca_netdev_abandon(void)
{
	/* This replays NETDEV_UNREGISTER for every netdev. */
	unregister_netdevice_notifier(&notifier);
}

void shca_netdev_exit(void)
{
	shca_receive_exit();
	shca_tunnel_exit();
	shca_route_exit();
	shca_pages_free();
}
