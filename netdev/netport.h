/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port's attachment to a Linux netdev. Nothing in this folder knows a verbs object. */
#ifndef SHCA_NETPORT_H
#define SHCA_NETPORT_H

#include <linux/if_vlan.h>
#include <net/ipv6.h>

#include "hca/counters.h"
#include "hca/wire/address.h"

#define SHCA_ROCE_UDP_PORT 4791
#define SHCA_GIDS	   256

struct shca_address;
struct shca_fabric;

struct shca_netport {
	struct net_device *ndev; /* held until the port is detached */
	u64 __percpu *counters;
	struct socket *backlog; /* owns no traffic; it only measures what is queued to be sent */
	struct list_head node;
	struct shca_fabric *fabric; /* NULL on a RoCE port */
	struct shca_address __rcu *addresses[SHCA_GIDS];
};

/* The device layer supplies this, which counts and reports, from any context. */
void shca_drop(struct shca_netport *port, enum shca_counter cause, u32 packets, u64 found,
	       u64 wanted);

static inline void shca_count(struct shca_netport *port, enum shca_counter counter, u64 amount)
{
	if (counter < SHCA_FIRST_STATISTIC)
		shca_drop(port, counter, amount, 0, 0);
	else
		this_cpu_add(port->counters[counter], amount);
}

static inline const struct in6_addr *shca_gid_addr(const struct shca_gid *gid)
{
	return (const struct in6_addr *)gid;
}

static inline u16 shca_vlan_of(const struct net_device *ndev)
{
	return is_vlan_dev(ndev) ? vlan_dev_vlan_id(ndev) : SHCA_NO_VLAN;
}

u64 shca_counter_read(const struct shca_netport *port, enum shca_counter counter);

int shca_netport_init(struct shca_netport *port, struct net_device *ndev);
/* These two need the RTNL. Attaching fails with -EEXIST if the netdev has a port of this type. */
int shca_netport_attach(struct shca_netport *port);
void shca_netport_detach(struct shca_netport *port);
/* Also undoes a failed shca_netport_init(). The port is detached, and RCU readers are gone. */
void shca_netport_destroy(struct shca_netport *port);

/* Needs RCU or the RTNL. */
struct shca_netport *shca_netport_find(const struct net_device *ndev, bool infiniband);
bool shca_netport_link_up(const struct shca_netport *port);
/* The largest InfiniBand MTU, in bytes, whose RoCE packets fit the netdev. Zero if none. */
u16 shca_netport_roce_mtu(const struct shca_netport *port);
int shca_netport_join(struct shca_netport *port, const struct in6_addr *group);
void shca_netport_leave(struct shca_netport *port, const struct in6_addr *group);

int shca_netdev_init(void);
/* Calls shca_netport_lost() for every port, and stops following netdevs. */
void shca_netdev_abandon(void);
void shca_netdev_exit(void);

/* The device layer supplies the rest. These two are called with the RTNL held. */
void shca_netport_changed(struct shca_netport *port);
void shca_netport_lost(struct shca_netport *port);
/* Under RCU and shca_cpu_lock(). They consume @skb, which is read with receive.h. */
void shca_deliver(struct shca_netport *port, u32 qpn, struct sk_buff *skb);
void shca_deliver_multicast(struct shca_netport *port, const struct shca_gid *group, u16 mlid,
			    struct sk_buff *skb);

#endif
