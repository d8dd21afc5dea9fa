// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/fabric.h"

#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "netdev/cpu.h"
#include "netdev/tunnel.h"

#define MAX_QUEUED_FRAMES 4096

/* Of a frame in the outbox */
struct envelope {
	struct shca_endpoint to;
	u32 fabric;
	u8 audience;
	u8 kind;
	u8 jack;
	bool local;
};

static struct envelope *envelope_of(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct envelope) > sizeof(skb->cb));
	return (struct envelope *)skb->cb;
}

static u32 now_ms(void)
{
	return ktime_to_ms(ktime_get());
}

static void wake(struct shca_fabric *fabric)
{
	if (READ_ONCE(fabric->enabled))
		mod_delayed_work(system_highpri_wq, &fabric->work, 0);
}

struct shca_node *shca_fabric_lock(struct shca_fabric *fabric, unsigned long *flags)
	__acquires(&fabric->lock)
{
	/*
	 * Under PREEMPT_RT interrupts stay on, and alloc_skb() turns bottom halves off and on. That
	 * would run the data path, which waits for this lock, in its holder.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		local_bh_disable();
	write_seqlock_irqsave(&fabric->lock, *flags);
	return &fabric->node;
}

void shca_fabric_unlock_quietly(struct shca_fabric *fabric, unsigned long flags)
	__releases(&fabric->lock)
{
	if (fabric->node.events && fabric->enabled)
		shca_fabric_events(fabric->port, fabric->node.events);
	fabric->node.events = 0;
	write_sequnlock_irqrestore(&fabric->lock, flags);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		local_bh_enable();
}

void shca_fabric_unlock(struct shca_fabric *fabric, unsigned long flags) __releases(&fabric->lock)
{
	wake(fabric);
	shca_fabric_unlock_quietly(fabric, flags);
}

void shca_host_frame(struct shca_node *node, enum shca_audience audience,
		     const struct shca_endpoint *to, u8 kind, const u8 *bytes, u32 size)
{
	struct shca_fabric *fabric = container_of(node, struct shca_fabric, node);
	struct sk_buff *skb = NULL;

	if (audience == SHCA_TO_PEERS && !fabric->settings.peer_count)
		return;
	if (skb_queue_len_lockless(&fabric->outbox) < MAX_QUEUED_FRAMES)
		skb = alloc_skb(size, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		shca_count(fabric->port, SHCA_TX_DROPPED, 1);
		return;
	}
	skb_put_data(skb, bytes, size);
	*envelope_of(skb) = (struct envelope){
		.fabric = fabric->id,
		.audience = audience,
		.kind = kind,
		.jack = node->jack,
		.local = to == &node->self.endpoint,
	};
	if (audience == SHCA_TO_ONE)
		envelope_of(skb)->to = *to;
	skb_queue_tail(&fabric->outbox, skb);
}

void shca_fabric_receive(struct shca_fabric *fabric, struct sk_buff *skb)
{
	if (skb_queue_len_lockless(&fabric->inbox) >= MAX_QUEUED_FRAMES) {
		shca_count(fabric->port, SHCA_RX_OVERRUN, 1);
		kfree_skb(skb);
		return;
	}
	skb_queue_tail(&fabric->inbox, skb);
	wake(fabric);
}

/*
 * The addresses to be known by. A link-local one needs no set-up, but a port that has been
 * given peers may be behind a router. An address still being checked for duplicates is not used.
 */
static void find_endpoint(const struct shca_fabric *fabric, struct shca_endpoint *endpoint)
{
	static const struct in6_addr anywhere = { .s6_addr = { 0x20, [15] = 1 } };
	bool routed = READ_ONCE(fabric->settings.peer_count);
	struct net_device *ndev = fabric->port->ndev;
	const struct in_ifaddr *ifa = NULL;
	struct in_device *in_dev;
	struct in6_addr own;

	memset(endpoint, 0, sizeof(*endpoint));
	rcu_read_lock();
	in_dev = __in_dev_get_rcu(ndev);
	if (in_dev)
		ifa = rcu_dereference(in_dev->ifa_list);
	if (ifa)
		memcpy(endpoint->ipv4, &ifa->ifa_local, sizeof(endpoint->ipv4));
	if (ipv6_mod_enabled() && __in6_dev_get(ndev) &&
	    !ipv6_dev_get_saddr(dev_net(ndev), ndev,
				routed ? &anywhere : &in6addr_linklocal_allnodes, 0, &own) &&
	    ipv6_chk_addr(dev_net(ndev), &own, ndev, true) &&
	    !(routed && ifa && (ipv6_addr_type(&own) & IPV6_ADDR_LINKLOCAL)))
		memcpy(endpoint->ipv6, &own, sizeof(endpoint->ipv6));
	rcu_read_unlock();
}

static void send_to_many(struct shca_fabric *fabric, struct shca_tx *tx,
			 const struct shca_frame *frame, const struct shca_endpoint *own, bool all)
{
	struct in6_addr address;
	u32 i;

	for (i = 0; i < READ_ONCE(fabric->settings.peer_count); i++) {
		/* A list that is being changed can only misdirect a message that is repeated. */
		address = data_race(fabric->settings.peers[i]);
		shca_tunnel_send_to(tx, fabric, frame, own, &address);
	}
	if (!all)
		return;
	ipv6_addr_set_v4mapped(htonl(INADDR_BROADCAST), &address);
	shca_tunnel_send_to(tx, fabric, frame, own, &address);
	shca_tunnel_send_to(tx, fabric, frame, own, &in6addr_linklocal_allnodes);
}

static void empty_outbox(struct shca_fabric *fabric, const struct shca_endpoint *own)
{
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&fabric->outbox))) {
		const struct envelope *envelope = envelope_of(skb);
		const struct shca_frame frame = {
			.header.kind = envelope->kind,
			.header.jack = envelope->jack,
			.header.size = skb->len,
			.header.fabric = envelope->fabric,
			.bytes = skb->data,
		};
		struct shca_tx tx = {};

		shca_cpu_lock();
		rcu_read_lock();
		if (envelope->audience == SHCA_TO_ONE)
			shca_tunnel_send(&tx, fabric, &frame, own,
					 envelope->local ? NULL : &envelope->to);
		else
			send_to_many(fabric, &tx, &frame, own, envelope->audience == SHCA_TO_ALL);
		shca_tx_flush(&tx);
		rcu_read_unlock();
		shca_cpu_unlock();
		consume_skb(skb);
		cond_resched();
	}
}

static void empty_inbox(struct shca_fabric *fabric)
{
	u32 left = skb_queue_len_lockless(&fabric->inbox);
	struct shca_tunnel_header header;
	struct sk_buff *skb;
	unsigned long flags;

	/* No more than were there, so that a flood cannot keep the node from its clock. */
	while (left-- && (skb = skb_dequeue(&fabric->inbox))) {
		struct shca_node *node = shca_fabric_lock(fabric, &flags);

		if (!shca_tunnel_parse(&header, skb->data, skb->len) && header.fabric == fabric->id)
			shca_node_receive(node, &header, skb->data + SHCA_TUNNEL_BYTES, now_ms());
		shca_fabric_unlock_quietly(fabric, flags);
		consume_skb(skb);
	}
}

static void run(struct work_struct *work)
{
	struct shca_fabric *fabric = container_of(work, struct shca_fabric, work.work);
	struct shca_endpoint own;
	struct shca_node *node;
	unsigned long flags;
	bool up;

	find_endpoint(fabric, &own);
	empty_inbox(fabric);

	node = shca_fabric_lock(fabric, &flags);
	up = fabric->enabled && shca_netport_link_up(fabric->port);
	node->self.endpoint = own;
	if (up && node->role == SHCA_ROLE_OFF)
		shca_node_start(node, fabric->settings.cabled, now_ms());
	else if (!up && node->role != SHCA_ROLE_OFF)
		shca_node_stop(node);
	if (up)
		queue_delayed_work(system_highpri_wq, &fabric->work,
				   msecs_to_jiffies(shca_node_tick(node, now_ms())));
	shca_fabric_unlock_quietly(fabric, flags);

	empty_outbox(fabric, &own);
}

void shca_fabric_update(struct shca_fabric *fabric)
{
	unsigned long flags;
	struct shca_node *node = shca_fabric_lock(fabric, &flags);

	/* Here and not in the worker, which could miss a short outage. */
	if (!shca_netport_link_up(fabric->port))
		shca_node_stop(node);
	shca_fabric_unlock(fabric, flags);
}

void shca_fabric_enable(struct shca_fabric *fabric, bool enabled)
{
	unsigned long flags;
	struct shca_node *node = shca_fabric_lock(fabric, &flags);

	if (!enabled) {
		shca_node_stop(node);
		shca_fabric_events(fabric->port, node->events);
	}
	WRITE_ONCE(fabric->enabled, enabled);
	shca_fabric_unlock_quietly(fabric, flags);

	/* The worker starts the node, or sends its goodbye and does not come back. */
	mod_delayed_work(system_highpri_wq, &fabric->work, 0);
	flush_delayed_work(&fabric->work);
}

/* A port that changes its fabric or its cabling leaves the old subnet. New peers only add. */
void shca_fabric_configure(struct shca_fabric *fabric, const struct shca_settings *settings)
{
	u32 id = shca_fabric_id(settings->name);
	unsigned long flags;
	struct shca_node *node = shca_fabric_lock(fabric, &flags);

	if (id != fabric->id || settings->cabled != fabric->settings.cabled)
		shca_node_stop(node);
	fabric->settings = *settings;
	WRITE_ONCE(fabric->id, id);
	shca_fabric_unlock(fabric, flags);
}

int shca_fabric_create(struct shca_netport *port, struct shca_port *hca, u64 guid,
		       const struct shca_settings *settings)
{
	struct shca_fabric *fabric = kvzalloc(sizeof(*fabric), GFP_KERNEL);

	if (!fabric)
		return -ENOMEM;
	fabric->port = port;
	INIT_DELAYED_WORK(&fabric->work, run);
	skb_queue_head_init(&fabric->inbox);
	skb_queue_head_init(&fabric->outbox);
	spin_lock_init(&fabric->pieces.lock);
	atomic_set(&fabric->frame_id, get_random_u32());
	seqlock_init(&fabric->lock);
	fabric->settings = *settings;
	fabric->id = shca_fabric_id(settings->name);
	shca_node_init(&fabric->node, hca, guid, get_random_u32());
	port->fabric = fabric;
	return 0;
}

/* The port is disabled and detached, but a last packet may have woken the worker. */
void shca_fabric_destroy(struct shca_fabric *fabric)
{
	cancel_delayed_work_sync(&fabric->work);
	skb_queue_purge(&fabric->inbox);
	skb_queue_purge(&fabric->outbox);
	shca_pieces_purge(&fabric->pieces);
	kvfree(fabric);
}
