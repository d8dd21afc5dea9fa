// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RMPP between two kernel MAD agents: end a is the client, and end b the server. */
#include <linux/delay.h>
#include <rdma/ib_mad.h>

#include "../rig.h"

#define VENDOR_CLASS  0x4a
#define MESSAGE_BYTES 1000
#define TIMEOUT_MS    2000
#define RETRIES	      30
#define STALL_MS      1000
#define LEAVING_MS    5000

static const u8 oui[] = { 0x00, 0x14, 0x05 };

struct agent {
	struct rig *rig;
	struct ib_mad_agent *mad;
	struct ib_ah *ah;
	int posted;
	atomic_t completed;
	enum ib_wc_status status;
	struct ib_mad_recv_wc *message;
	struct completion sent;
	struct completion received;
};

struct agents {
	struct agent client;
	struct agent server;
};

static void on_send(struct ib_mad_agent *mad, struct ib_mad_send_wc *wc)
{
	struct agent *agent = mad->context;

	agent->status = wc->status;
	ib_free_send_mad(wc->send_buf);
	atomic_inc(&agent->completed);
	complete(&agent->sent);
}

static void on_receive(struct ib_mad_agent *mad, struct ib_mad_send_buf *request,
		       struct ib_mad_recv_wc *message)
{
	struct agent *agent = mad->context;

	if (cmpxchg(&agent->message, NULL, message))
		ib_free_recv_mad(message);
	else
		complete(&agent->received);
}

static bool agent_open(struct agent *agent, struct rig *rig, struct rig_end *end)
{
	struct ib_mad_reg_req request = { .mgmt_class = VENDOR_CLASS, .mgmt_class_version = 1 };
	struct ib_mad_agent *mad;

	agent->rig = rig;
	init_completion(&agent->sent);
	init_completion(&agent->received);
	memcpy(request.oui, oui, sizeof(oui));
	__set_bit(IB_MGMT_METHOD_SEND, request.method_mask);
	mad = ib_register_mad_agent(end->device, RIG_PORT, IB_QPT_GSI,
				    end == &rig->b ? &request : NULL, IB_MGMT_RMPP_VERSION, on_send,
				    on_receive, agent, 0);
	agent->mad = IS_ERR(mad) ? NULL : mad;
	return rig_expect(rig, PTR_ERR_OR_ZERO(mad), 0);
}

static void agent_close(struct agent *agent)
{
	unsigned long start = jiffies;
	struct ib_mad_recv_wc *message;

	if (!agent->mad)
		return;
	/* A message holds a reference to its agent. */
	message = xchg(&agent->message, ERR_PTR(-ESHUTDOWN));
	if (message)
		ib_free_recv_mad(message);
	ib_unregister_mad_agent(agent->mad);
	rig_check(agent->rig, jiffies_to_msecs(jiffies - start) < LEAVING_MS,
		  "unregistering took %u ms", jiffies_to_msecs(jiffies - start));
	rig_expect(agent->rig, atomic_read(&agent->completed), agent->posted);
	if (agent->ah)
		rdma_destroy_ah(agent->ah, 0);
}

static u8 pattern(u8 method, size_t offset)
{
	return method + offset % 251;
}

static int post_message(struct agent *agent, u8 method, __be64 tid, int timeout_ms)
{
	struct ib_mad_send_buf *buf;
	struct ib_vendor_mad *mad;
	size_t i;
	int error;

	buf = ib_create_send_mad(agent->mad, 1, 0, true, IB_MGMT_VENDOR_HDR, MESSAGE_BYTES,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (!rig_expect(agent->rig, PTR_ERR_OR_ZERO(buf), 0))
		return PTR_ERR(buf);

	mad = buf->mad;
	mad->mad_hdr = (struct ib_mad_hdr){ .base_version = IB_MGMT_BASE_VERSION,
					    .mgmt_class = VENDOR_CLASS,
					    .class_version = 1,
					    .method = method,
					    .tid = tid };
	memcpy(mad->oui, oui, sizeof(oui));
	for (i = 0; i < MESSAGE_BYTES; i++) {
		u8 *segment = ib_get_rmpp_segment(buf, 1 + i / IB_MGMT_VENDOR_DATA);

		segment[i % IB_MGMT_VENDOR_DATA] = pattern(method, i);
	}
	buf->ah = agent->ah;
	buf->timeout_ms = timeout_ms;
	buf->retries = RETRIES;
	error = ib_post_send_mad(buf, NULL);
	if (error)
		ib_free_send_mad(buf);
	else
		agent->posted++;
	return error;
}

/* Takes over @ah, which may be an error. */
static bool agent_send(struct agent *agent, struct ib_ah *ah, u8 method, __be64 tid, int timeout_ms)
{
	if (!rig_expect(agent->rig, PTR_ERR_OR_ZERO(ah), 0))
		return false;
	agent->ah = ah;
	return rig_expect(agent->rig, post_message(agent, method, tid, timeout_ms), 0);
}

static void expect_sent(struct agent *agent)
{
	if (rig_check(agent->rig, wait_for_completion_timeout(&agent->sent, RIG_PATIENCE),
		      "a send never ended"))
		rig_expect(agent->rig, agent->status, IB_WC_SUCCESS);
}

static bool expect_message(struct agent *agent, u8 method)
{
	struct ib_mad_recv_buf *segment;
	size_t offset = 0, i;

	if (!rig_check(agent->rig, wait_for_completion_timeout(&agent->received, RIG_PATIENCE),
		       "no message with method %#x came", method))
		return false;
	rig_expect(agent->rig, agent->message->mad_len, IB_MGMT_VENDOR_HDR + MESSAGE_BYTES);
	list_for_each_entry(segment, &agent->message->rmpp_list, list) {
		const struct ib_vendor_mad *mad = (void *)segment->mad;

		for (i = 0; i < IB_MGMT_VENDOR_DATA && offset < MESSAGE_BYTES; i++)
			rig_expect(agent->rig, mad->data[i], pattern(method, offset++));
	}
	return rig_expect(agent->rig, offset, MESSAGE_BYTES);
}

static bool begin(struct rig *rig, struct agents *both, int timeout_ms)
{
	struct agent *client = &both->client;
	struct rdma_ah_attr path = {};

	return agent_open(client, rig, &rig->a) && agent_open(&both->server, rig, &rig->b) &&
	       rig_expect(rig, rig_find_path(&rig->a, &rig->b, &path), 0) &&
	       agent_send(client, rdma_create_ah(client->mad->qp->pd, &path, 0),
			  IB_MGMT_METHOD_SEND, cpu_to_be64((u64)client->mad->hi_tid << 32 | 1),
			  timeout_ms);
}

static void end(struct agents *both)
{
	agent_close(&both->server);
	agent_close(&both->client);
}

static void exchange(struct rig *rig, bool with_response)
{
	struct agents both = {};
	struct agent *server = &both.server;

	if (begin(rig, &both, with_response ? TIMEOUT_MS : 0) &&
	    expect_message(server, IB_MGMT_METHOD_SEND)) {
		const struct ib_mad_recv_buf *first = &server->message->recv_buf;
		const u8 response = IB_MGMT_METHOD_SEND | IB_MGMT_METHOD_RESP;

		if (with_response &&
		    agent_send(server,
			       ib_create_ah_from_wc(server->mad->qp->pd, server->message->wc,
						    first->grh, RIG_PORT),
			       response, first->mad->mad_hdr.tid, 0) &&
		    expect_message(&both.client, response))
			expect_sent(server);
		expect_sent(&both.client);
	}
	end(&both);
}

static void rmpp_message_arrives_whole(struct rig *rig)
{
	exchange(rig, false);
}

static void rmpp_response_arrives_whole(struct rig *rig)
{
	exchange(rig, true);
}

/* ib_mthca does not survive this. */
static void rmpp_send_without_an_address_handle_fails(struct rig *rig)
{
	struct agent client = {};

	if (agent_open(&client, rig, &rig->a))
		rig_check(rig, post_message(&client, IB_MGMT_METHOD_SEND, 0, 0),
			  "the send was accepted");
	agent_close(&client);
}

static bool port_is_active(struct ib_device *device)
{
	struct ib_port_attr port;

	return !ib_query_port(device, RIG_PORT, &port) && port.state == IB_PORT_ACTIVE;
}

/* The caller has seen to it that the message cannot get through. */
static void abandon(struct rig *rig, bool once_the_link_is_down)
{
	unsigned long deadline = jiffies + 3 * RIG_PATIENCE;
	struct agents both = {};

	if (begin(rig, &both, TIMEOUT_MS)) {
		do
			msleep(STALL_MS);
		while (once_the_link_is_down && port_is_active(rig->a.device) &&
		       rig_check(rig, time_before(jiffies, deadline), "the link stayed up"));
		rig_check(rig, !completion_done(&both.client.sent), "the transfer had ended");
	}
	end(&both);
	rig_expect(rig, both.client.status, IB_WC_WR_FLUSH_ERR);
}

static void agents_leave_a_stalled_transfer(struct rig *rig)
{
	abandon(rig, false);
}

static void agents_leave_once_the_link_is_down(struct rig *rig)
{
	abandon(rig, true);
}

const struct rig_case rmpp_cases[] = {
	RIG_CASE(rmpp_message_arrives_whole),
	RIG_CASE(rmpp_response_arrives_whole),
	RIG_CASE(rmpp_send_without_an_address_handle_fails),
	RIG_CASE(agents_leave_a_stalled_transfer),
	RIG_CASE(agents_leave_once_the_link_is_down),
	{},
};
