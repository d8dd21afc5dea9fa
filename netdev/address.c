// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/address.h"

#include <linux/hashtable.h>

static DEFINE_HASHTABLE(addresses, 8);
static DEFINE_SPINLOCK(addresses_lock);

int shca_address_add(struct shca_netport *port, u32 index, const struct in6_addr *addr,
		     struct net_device *ndev)
{
	struct shca_address *address = kmalloc(sizeof(*address), GFP_KERNEL);

	if (!address)
		return -ENOMEM;
	address->addr = *addr;
	address->port = port;
	address->ndev = ndev;
	address->vlan = shca_vlan_of(ndev);

	spin_lock(&addresses_lock);
	hash_add_rcu(addresses, &address->node, ipv6_addr_hash(addr));
	rcu_assign_pointer(port->addresses[index], address);
	spin_unlock(&addresses_lock);
	return 0;
}

void shca_address_remove(struct shca_netport *port, u32 index)
{
	struct shca_address *address;

	spin_lock(&addresses_lock);
	address = rcu_replace_pointer(port->addresses[index], NULL,
				      lockdep_is_held(&addresses_lock));
	if (address) {
		hash_del_rcu(&address->node);
		kfree_rcu(address, rcu);
	}
	spin_unlock(&addresses_lock);
}

/*
 * An address can be on several interfaces, and a stacked interface's addresses are also GIDs of
 * the port below it. The arrival interface decides first, and then the port nearest to it.
 */
static int merit(const struct shca_address *address, int ifindex)
{
	if (address->ndev->ifindex != ifindex)
		return ipv6_addr_type(&address->addr) & IPV6_ADDR_LINKLOCAL ? 0 : 1;
	return address->ndev == address->port->ndev ? 3 : 2;
}

const struct shca_address *shca_address_find(const struct net *net, const struct in6_addr *addr,
					     int ifindex)
{
	const struct shca_address *address, *best = NULL;
	int best_merit = 0;

	hash_for_each_possible_rcu(addresses, address, node, ipv6_addr_hash(addr)) {
		if (ipv6_addr_equal(&address->addr, addr) && net_eq(dev_net(address->ndev), net) &&
		    merit(address, ifindex) > best_merit) {
			best = address;
			best_merit = merit(address, ifindex);
		}
	}
	return best;
}
