// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel consumer of rdma_cm that quits at every stage. On InfiniBand it needs IPoIB. */
#include <linux/inetdevice.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm.h>

#include "../work.h"

#define TIMEOUT_MS  5000
#define HELLO_BYTES 100
#define FIRST_PORT  20000
#define PASSES	    3

static const char client_greeting[] = "from the client";
static const char server_greeting[] = "from the server";

struct side {
	struct rig_end *end;
	struct net *net;
	struct sockaddr_in address;
	struct rdma_cm_id *id;
	unsigned long events;
	wait_queue_head_t changed;
	char greeting[sizeof(client_greeting)];
	struct rig_work *receive;
	struct rig_send send;
};

struct session {
	struct rig *rig;
	struct side client;
	struct side server;
	struct rdma_cm_id *listener;
};

static struct net_device *find_netdev(const struct rig_end *end)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(end->device, RIG_PORT, end->gid_index);
	struct net_device *ndev;

	if (IS_ERR(gid))
		return NULL;
	if (rdma_protocol_ib(end->device, RIG_PORT)) {
		ndev = ib_get_net_dev_by_params(end->device, RIG_PORT, 0xffff, &gid->gid, NULL);
	} else {
		rcu_read_lock();
		ndev = rdma_read_gid_attr_ndev_rcu(gid);
		ndev = IS_ERR(ndev) ? NULL : ndev;
		dev_hold(ndev);
		rcu_read_unlock();
	}
	rdma_put_gid_attr(gid);
	return ndev;
}

static void side_init(struct side *side, struct rig_end *end)
{
	struct net_device *ndev = find_netdev(end);

	*side = (struct side){ .end = end, .address.sin_family = AF_INET };
	init_waitqueue_head(&side->changed);
	if (ndev) {
		side->net = get_net(dev_net(ndev));
		side->address.sin_addr.s_addr = inet_select_addr(ndev, 0, RT_SCOPE_UNIVERSE);
		dev_put(ndev);
	}
	rig_check(end->rig, side->address.sin_addr.s_addr, "a port has no IPv4 address");
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct side *side = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST && cmpxchg(&side->id, NULL, id))
		return -EBUSY;
	if (param->private_data && param->private_data_len >= sizeof(side->greeting))
		memcpy(side->greeting, param->private_data, sizeof(side->greeting));
	/* The event's bit publishes the greeting. */
	smp_mb__before_atomic();
	set_bit(event->event, &side->events);
	wake_up(&side->changed);
	return 0;
}

static bool expect_event(struct side *side, enum rdma_cm_event_type type)
{
	long left = wait_event_timeout(side->changed, test_bit_acquire(type, &side->events),
				       RIG_PATIENCE);

	return rig_check(side->end->rig, left, "no '%s' event; those seen are %#lx",
			 rdma_event_msg(type), side->events);
}

static struct rdma_cm_id *create_id(struct side *side)
{
	struct rdma_cm_id *id = rdma_create_id(side->net, on_event, side, RDMA_PS_TCP, IB_QPT_RC);

	rig_expect(side->end->rig, PTR_ERR_OR_ZERO(id), 0);
	return IS_ERR(id) ? NULL : id;
}

static bool create_qp(struct side *side)
{
	struct rig_end *end = side->end;
	struct ib_qp_init_attr init = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { .max_send_wr = 2, .max_recv_wr = 2, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	if (!rig_expect(end->rig, rdma_create_qp(side->id, end->pd, &init), 0))
		return false;
	end->qp = side->id->qp;
	side->receive = work_receive(end, 0, HELLO_BYTES);
	return rig_passing(end->rig);
}

static struct rdma_conn_param greet(const char *greeting)
{
	return (struct rdma_conn_param){ .private_data = greeting,
					 .private_data_len = sizeof(client_greeting),
					 .retry_count = 7,
					 .rnr_retry_count = 7 };
}

static void expect_greeting(struct side *side, const char *greeting)
{
	rig_expect(side->end->rig, memcmp(side->greeting, greeting, sizeof(side->greeting)), 0);
}

static void resolve_address(struct session *s)
{
	s->listener = create_id(&s->server);
	s->client.id = create_id(&s->client);
	if (rig_passing(s->rig) &&
	    rig_expect(s->rig, rdma_bind_addr(s->listener, (void *)&s->server.address), 0) &&
	    rig_expect(s->rig, rdma_listen(s->listener, 1), 0))
		rig_expect(s->rig,
			   rdma_resolve_addr(s->client.id, (void *)&s->client.address,
					     (void *)&s->server.address, TIMEOUT_MS),
			   0);
}

static void await_address(struct session *s)
{
	expect_event(&s->client, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void resolve_route(struct session *s)
{
	rig_expect(s->rig, rdma_resolve_route(s->client.id, TIMEOUT_MS), 0);
}

static void await_route(struct session *s)
{
	expect_event(&s->client, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void request_connection(struct session *s)
{
	struct rdma_conn_param param = greet(client_greeting);

	if (create_qp(&s->client))
		rig_expect(s->rig, rdma_connect(s->client.id, &param), 0);
}

static void await_request(struct session *s)
{
	if (expect_event(&s->server, RDMA_CM_EVENT_CONNECT_REQUEST))
		expect_greeting(&s->server, client_greeting);
}

static void accept_connection(struct session *s)
{
	struct rdma_conn_param param = greet(server_greeting);

	if (!create_qp(&s->server))
		return;
	rdma_lock_handler(s->server.id);
	rig_expect(s->rig, rdma_accept(s->server.id, &param), 0);
	rdma_unlock_handler(s->server.id);
}

static void await_connection(struct session *s)
{
	if (expect_event(&s->client, RDMA_CM_EVENT_ESTABLISHED) &&
	    expect_event(&s->server, RDMA_CM_EVENT_ESTABLISHED))
		expect_greeting(&s->client, server_greeting);
}

static void say_hello(struct side *side)
{
	work_prepare(&side->send, work_new(side->end), IB_WR_SEND, PAGE_SIZE, HELLO_BYTES);
	work_send(&side->send);
}

static void send_hellos(struct session *s)
{
	say_hello(&s->client);
	say_hello(&s->server);
}

static void expect_hello(struct side *side)
{
	const struct rig_end *end = side->end;

	work_expect(side->send.work, IB_WC_SEND);
	work_expect(side->receive, IB_WC_RECV);
	ib_dma_sync_single_for_cpu(end->device, end->dma, HELLO_BYTES, DMA_BIDIRECTIONAL);
	rig_expect(end->rig, memcmp(end->buffer, end->peer->buffer + PAGE_SIZE, HELLO_BYTES), 0);
}

static void await_hellos(struct session *s)
{
	expect_hello(&s->client);
	expect_hello(&s->server);
}

static void disconnect(struct session *s)
{
	rig_expect(s->rig, rdma_disconnect(s->client.id), 0);
}

static void await_disconnection(struct session *s)
{
	if (expect_event(&s->server, RDMA_CM_EVENT_DISCONNECTED) &&
	    rig_expect(s->rig, rdma_disconnect(s->server.id), 0))
		expect_event(&s->client, RDMA_CM_EVENT_DISCONNECTED);
}

static void (*const stages[])(struct session *s) = {
	resolve_address,    await_address, resolve_route,     await_route,
	request_connection, await_request, accept_connection, await_connection,
	send_hellos,	    await_hellos,  disconnect,	      await_disconnection,
};

static void quit(struct side *side)
{
	if (side->id && side->id->qp) {
		ib_drain_qp(side->id->qp);
		rdma_destroy_qp(side->id);
		side->end->qp = NULL;
	}
	if (side->id)
		rdma_destroy_id(side->id);
	if (side->net)
		put_net(side->net);
}

static void run_session(struct session *s, int stage_count)
{
	/* A late request of one session must not find the next one's listener. */
	static u16 sessions;
	struct rig *rig = s->rig;
	int i;

	rig->work_count = 0;
	s->listener = NULL;
	side_init(&s->client, &rig->a);
	side_init(&s->server, &rig->b);
	s->server.address.sin_port = htons(FIRST_PORT + sessions++ % 10000);
	for (i = 0; i < stage_count && rig_passing(rig); i++)
		stages[i](s);

	quit(&s->client);
	if (rig_passing(rig) && test_bit(RDMA_CM_EVENT_ESTABLISHED, &s->server.events))
		expect_event(&s->server, RDMA_CM_EVENT_DISCONNECTED);
	if (s->listener)
		rdma_destroy_id(s->listener);
	quit(&s->server);
}

static void client_quits_at_every_stage(struct rig *rig)
{
	struct session *s;
	int i;

	if (!rig_open(rig))
		return;
	s = kzalloc(sizeof(*s), GFP_KERNEL);
	if (!rig_check(rig, s, "no memory"))
		return;
	s->rig = rig;
	for (i = 0; i < PASSES * ARRAY_SIZE(stages) && rig_passing(rig); i++)
		run_session(s, 1 + i % ARRAY_SIZE(stages));
	kfree(s);
}

const struct rig_case connection_cases[] = {
	RIG_CASE(client_quits_at_every_stage),
	{},
};
