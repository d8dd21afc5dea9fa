// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Draws a seed's adapters, link and connections. Each trouble is left out of many seeds. */
#include "sim/roce.h"
#include "sim/transport/scenario.h"

struct scenario scenario;

static u32 sometimes(u32 most)
{
	return sim_chance(50) ? sim_between(1, most) : 0;
}

static void create_link(struct sim_link *link)
{
	link->latency = sim_between(SIM_US, sim_chance(80) ? 20 * SIM_US : 800 * SIM_US);
	if (sim_chance(25))
		return;
	link->loss = sometimes(15);
	link->reordering = sometimes(15);
	link->duplication = sometimes(15);
	link->corruption = sometimes(8);
}

static struct sim_adapter *create_adapter(u8 host, const struct sim_hooks *hooks)
{
	struct sim_adapter *adapter = sim_adapter_create(sim_roce_gid(host, scenario.ipv4), hooks);

	adapter->port.mtu = scenario.mtu;
	adapter->quirks.busy = sometimes(40);
	adapter->quirks.batching = sometimes(100);
	adapter->quirks.shunning = sometimes(60);
	adapter->quirks.budget = sometimes(8);
	adapter->quirks.absent = scenario.absences ? sim_between(1, 30) : 0;
	return adapter;
}

/* The first two flows own the SRQs of their adapters. */
static void create_flow(u32 number)
{
	struct flow *flow = &scenario.flows[number];

	flow->peer = &scenario.flows[number ^ 1];
	flow->depth = sim_between(1, SIM_QUEUE_DEPTH);
	if (scenario.srq && number >= 2) {
		flow->inbox = scenario.flows[number % 2].inbox;
	} else {
		flow->inbox = sim_alloc(sizeof(*flow->inbox));
		flow->inbox->depth = sim_between(MAX_CONNECTIONS, 8);
		if (scenario.srq)
			flow->inbox->queue = sim_alloc(sizeof(*flow->inbox->queue));
	}
	flow->qp = sim_qp_create(scenario.adapters[number % 2], 10 + number, scenario.service,
				 flow->inbox->queue);
	flow->qp->owner = flow;
	flow->qp->engine.signal_all = sim_chance(20);
	flow->inbox->queue = flow->qp->receives;
	flow->word = region_create(scenario.adapters[!(number % 2)], SHCA_KEY_REGION, sizeof(u64),
				   NULL);
}

static void choose_attributes(const struct flow *flow, struct shca_qp_attr *attr)
{
	*attr = (struct shca_qp_attr){
		.path = sim_adapter_path(flow->qp->adapter, flow->peer->qp->adapter->gid),
		.dest_qpn = flow->peer->qp->engine.qpn,
		.qkey = QKEY,
		.access = SIM_ALL_ACCESS,
		.mtu = scenario.mtu,
		.rnr_retry = SHCA_RNR_RETRY_FOREVER,
		.retry_count = 7,
		.notify_drained = true,
	};
	/* The engine counts PSNs in 32 bits, whose wrap a real QP reaches only after hours. */
	attr->sq_psn = sim_chance(50) ? ~sim_below(64) : sim_random();
	if (sim_chance(50))
		attr->sq_psn &= SHCA_24_BITS;
	attr->timeout = sim_between(1, 18);
	attr->min_rnr_timer = sim_between(6, 16);
	attr->max_rd_atomic = sim_between(1, sim_chance(80) ? 4 : SHCA_MAX_READ_DEPTH);

	/* A link that does no harm must cost no retry and need no time-out. */
	if (sim_link_is_perfect(&scenario.link) && scenario.mishap == MISHAP_NONE) {
		attr->retry_count = 0;
		if (sim_chance(50))
			attr->timeout = 0;
		else
			attr->timeout = 18;
	}
}

static void connect_pair(struct flow *flows)
{
	struct shca_qp_attr attr[2];
	bool neighbours = sim_chance(20);
	u32 end;

	for (end = 0; end < 2; end++)
		choose_attributes(&flows[end], &attr[end]);
	for (end = 0; end < 2; end++) {
		attr[end].rq_psn = attr[!end].sq_psn;
		attr[end].max_dest_rd_atomic = min_t(u32, attr[!end].max_rd_atomic + sim_chance(20),
						     SHCA_MAX_READ_DEPTH);
		sim_qp_connect(flows[end].qp, &attr[end], SHCA_QPS_RTS);
		flows[end].qp->neighbour = neighbours ? flows[!end].qp : NULL;
	}
}

void scenario_create(const struct sim_hooks *hooks)
{
	u32 i;

	memset(&scenario, 0, sizeof(scenario));
	scenario.service = sim_chance(76) ? SHCA_RC : sim_chance(60) ? SHCA_UC : SHCA_UD;
	scenario.mishap = sim_chance(60) ? MISHAP_NONE : sim_between(1, MISHAPS - 1);
	scenario.mtu = sim_chance(40) ? 256 : 256U << sim_below(5);
	scenario.longest_send = scenario.service == SHCA_UD ? scenario.mtu : 3 * scenario.mtu;
	scenario.ipv4 = sim_chance(50);
	scenario.srq = sim_chance(25);
	scenario.late_receives = sim_chance(40);
	scenario.drains = sim_chance(25);
	scenario.absences = sim_chance(25);
	scenario.flow_count = 2 * (sim_chance(scenario.srq ? 70 : 10) ? sim_between(2, 3) : 1);
	create_link(&scenario.link);
	sim_trace("service %02x, MTU %u, mishap %d, %u QPs", scenario.service, scenario.mtu,
		  scenario.mishap, scenario.flow_count);

	for (i = 0; i < 2; i++)
		scenario.adapters[i] = create_adapter(i + 1, hooks);
	for (i = 0; i < scenario.flow_count; i++)
		create_flow(i);
	for (i = 0; i < scenario.flow_count; i += 2) {
		connect_pair(&scenario.flows[i]);
		workload_plan(&scenario.flows[i]);
	}
	mishap_plan();
}
