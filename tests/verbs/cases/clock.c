// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion timestamps, and the device's clock. */
#include <time.h>
#include <unistd.h>

#include "cases.h"

#define NS_PER_S 1000000000ULL

static uint64_t device_clock(struct ibv_context *context)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	assert_ok(ibv_query_rt_values_ex(context, &values));
	return values.raw_clock.tv_sec * NS_PER_S + values.raw_clock.tv_nsec;
}

static uint64_t wallclock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void timestamp_is_of_the_completion_and_survives_a_resize(struct pair *p)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = 4,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	};
	uint64_t ticks[2], times[2];
	struct ibv_poll_cq_attr attr = {};
	struct ibv_cq_ex *cq;
	struct request r;

	port_need_own_provider(p->b.port);
	cq = own(OBJECT_CQ, ibv_create_cq_ex(p->b.context, &init));
	p->b.recv_cq = ibv_cq_ex_to_cq(cq);
	pair_connect(p, IBV_QPT_RC);
	r = request(&p->a, IBV_WR_SEND, 0, 100);
	ticks[0] = device_clock(p->b.context);
	times[0] = wallclock();
	post(&r);
	expect_sent(&r);
	ticks[1] = device_clock(p->b.context);
	times[1] = wallclock();

	assert_ok(ibv_resize_cq(p->b.recv_cq, 100));
	assert_ok(ibv_start_poll(cq, &attr));
	assert_in_range(ibv_wc_read_completion_ts(cq), ticks[0], ticks[1]);
	assert_in_range(ibv_wc_read_completion_wallclock_ns(cq), times[0], times[1]);
	ibv_end_poll(cq);
}

static void clock_runs_at_the_rate_that_the_device_states(struct pair *p)
{
	struct ibv_device_attr_ex device;
	uint64_t ticks;
	int64_t ms;

	port_need_own_provider(p->a.port);
	assert_ok(ibv_query_device_ex(p->a.context, NULL, &device));
	ms = -now_ms();
	ticks = -device_clock(p->a.context);
	usleep(20 * 1000);
	ticks += device_clock(p->a.context);
	ms += now_ms();
	assert_in_range(ticks / device.hca_core_clock, 19, ms + 1);
}

const struct verbs_case clock_cases[] = {
	CASE(timestamp_is_of_the_completion_and_survives_a_resize),
	CASE(clock_runs_at_the_rate_that_the_device_states),
	{},
};
