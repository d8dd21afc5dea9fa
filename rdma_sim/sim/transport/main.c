// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The transport simulation: random verbs traffic between two adapters, over a bad link. */
#include <stdio.h>

#include "sim/runner.h"
#include "sim/transport/scenario.h"

/* A seed that is still busy after this many steps makes no progress. */
#define MAX_STEPS 1000000
/* A rewritten ring may keep its QP busy for ever, with a SEND that has no receive. */
#define MAX_UNPREDICTABLE_STEPS 2000
#define RETRIES_BEFORE_CALM	3

static u64 totals[SHCA_COUNTERS];

/* Bad luck alone must not use up the retries, or no seed could say that a failure is a bug. */
static bool needs_calm(void)
{
	u32 i;

	for (i = 0; i < scenario.flow_count; i++)
		if (scenario.flows[i].qp->engine.req.retries >= RETRIES_BEFORE_CALM &&
		    scenario.flows[i].qp->engine.state != SHCA_QPS_ERROR)
			return true;
	return false;
}

static void transmit(struct sim_qp *qp, const u8 *frame, u32 size)
{
	const struct flow *flow = qp->owner;

	scenario.link.calm = needs_calm();
	sim_link_send(&scenario.link, frame, size, sim_adapter_receive, flow->peer->qp->adapter);
}

static void complete(struct sim_qp *qp, const struct shca_completion *wc)
{
	model_complete(qp->owner, wc);
}

static void event(struct sim_qp *qp, enum shca_event kind)
{
	model_event(qp->owner, kind);
}

static void run_until_idle(void)
{
	u32 i, steps = 0;

	while (sim_clock_step()) {
		sim_check(++steps < MAX_STEPS);
		for (i = 0; i < scenario.flow_count; i++)
			model_catch_up(&scenario.flows[i]);
		if (scenario.unpredictable && steps > MAX_UNPREDICTABLE_STEPS)
			return;
		mishap_strike();
	}
}

static void tear_down(void)
{
	u32 i;

	for (i = 0; i < scenario.flow_count; i++) {
		scenario.flows[i].doomed = true;
		sim_qp_set_state(scenario.flows[i].qp, SHCA_QPS_ERROR);
	}
	scenario.mishap = MISHAP_NONE;
	while (sim_clock_step())
		;
	for (i = 0; i < scenario.flow_count; i++)
		model_check_flushed(&scenario.flows[i]);
}

static void play(void)
{
	static const struct sim_hooks hooks = { transmit, complete, event };
	u32 i;

	scenario_create(&hooks);
	application_start();
	run_until_idle();
	for (i = 0; i < scenario.flow_count && !scenario.unpredictable; i++)
		model_check_idle(&scenario.flows[i]);
	tear_down();
	for (i = 0; i < SHCA_COUNTERS; i++)
		totals[i] += scenario.adapters[0]->counters[i] + scenario.adapters[1]->counters[i];
}

static void report(void)
{
	u32 i;

	for (i = 0; i < SHCA_COUNTERS; i++)
		if (totals[i])
			printf("%-24s %llu\n", shca_counter_name(i), totals[i]);
}

int main(int argc, char **argv)
{
	static const struct sim_simulation simulation = { play, report };

	return sim_main(argc, argv, &simulation);
}
