// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What happens to a subnet that is up, and who is promised not to notice. */
#include <stdio.h>

#include "scenario.h"

static u64 all_but(const struct sim_station *victim)
{
	return running_stations() & ~(1ULL << victim->number);
}

static struct sim_station *any_of(u64 group)
{
	u32 skip = sim_below(size_of(group));

	while (skip--)
		group &= group - 1;
	return station_at(__builtin_ctzll(group));
}

/* Half of the time the host of the switch */
static struct sim_station *draw_victim(void)
{
	u64 running = running_stations();
	u32 i;

	if (sim_chance(50))
		sim_for_each(i, running)
			if (station_at(i)->node.role == SHCA_ROLE_HOST)
				return station_at(i);
	return any_of(running);
}

static void take_down(struct sim_station *victim)
{
	if (sim_chance(30)) {
		sim_station_stop(victim);
	} else {
		sim_trace("%u crashes", victim->number);
		victim->running = false;
	}
}

static void bring_back(struct sim_station *victim)
{
	if (victim->node.role == SHCA_ROLE_OFF && sim_chance(50))
		sim_station_start(victim, scenario.cabled);
	else
		sim_station_boot(victim, scenario.cabled);
}

static void halt(struct sim_station *victim, u32 ms)
{
	sim_trace("%u stalls for %u ms", victim->number, ms);
	victim->stalled_until = sim_now() + ms * SIM_MS;
}

static void split(u64 far_side)
{
	sim_trace("the far side is %#llx", far_side);
	scenario.segment->far_side = far_side;
}

/* A standby manager takes over if the master is the one lost. */
static void loss(struct sim_station *victim)
{
	u64 others = all_but(victim);

	promise_continuity(others);
	take_down(victim);
	if (others && scenario.manager.station == victim) {
		scenario.manager.station = any_of(others);
		scenario.manager.unfinished = true;
	}
	if (others)
		promise_recovery();
	if (!others || scenario.sparse || sim_chance(70))
		bring_back(victim);
}

/* A manager on the victim comes back with it, and configures whatever it finds. */
static void restart(struct sim_station *victim)
{
	promise_continuity(all_but(victim));
	take_down(victim);
	live(sim_below(sim_chance(50) ? 200 : 6000));
	bring_back(victim);
}

static void hiccup(struct sim_station *victim)
{
	promise_continuity(running_stations());
	halt(victim, sim_below(500));
	live(500);
}

static void stall(struct sim_station *victim)
{
	u32 ms = sim_between(500, 12000);

	promise_continuity(all_but(victim));
	/* A stall counts as a round and a half, which two lost hellos would make a silence. */
	scenario.calm = true;
	live(1100);
	scenario.calm = false;
	halt(victim, ms);
	live(ms);
}

/* When it heals, the larger side keeps its switch. */
static void partition(struct sim_station *victim)
{
	u64 running = running_stations();
	u64 far = (sim_random() & running) | 1ULL << victim->number, near = running & ~far;

	split(far);
	promise_continuity(running);
	promise_recovery();
	promise_continuity(size_of(far) == size_of(near) ? 0 :
			   size_of(far) > size_of(near)	 ? far :
							   near);
	split(0);
}

/* Mishaps that overlap. All that is promised is that the subnet comes back. */
static void chaos(struct sim_station *victim)
{
	u64 running = running_stations();
	u32 i;

	promise_continuity(0);
	for (i = sim_between(2, 8); i; i--, victim = any_of(running)) {
		if (!victim->running)
			bring_back(victim);
		else if (sim_chance(30))
			split(sim_random());
		else if (sim_chance(30) || !sim_station_awake(victim))
			halt(victim, sim_below(6000));
		else
			take_down(victim);
		live(sim_below(sim_chance(50) ? 300 : 5000));
	}
	split(0);
	sim_for_each(i, running) {
		if (!station_at(i)->running)
			bring_back(station_at(i));
		station_at(i)->stalled_until = 0;
		sim_station_wake(station_at(i));
	}
}

static struct {
	const char *name;
	void (*strike)(struct sim_station *victim);
	u32 count;
} mishaps[] = {
	{ "loss", loss },   { "restart", restart },	{ "hiccup", hiccup },
	{ "stall", stall }, { "partition", partition }, { "chaos", chaos },
};

void mishap_strike(void)
{
	u32 kind = sim_below(ARRAY_SIZE(mishaps));

	live(sim_below(1000));
	sim_trace("mishap: %s", mishaps[kind].name);
	mishaps[kind].count++;
	mishaps[kind].strike(draw_victim());
	promise_recovery();
}

void mishap_report(void)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(mishaps); i++)
		printf("%s %u\n", mishaps[i].name, mishaps[i].count);
}
