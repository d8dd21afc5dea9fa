/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A subnet that is up: station 0 hosts the switch, and station 1 is a member on jack 2. */
#ifndef FUZZ_SUBNET_FIXTURE_H
#define FUZZ_SUBNET_FIXTURE_H

#include "input.h"
#include "sim/manager.h"
#include "sim/world.h"

#define FUZZ_STATIONS 2

struct sim_segment *subnet_fixture_start(bool cabled);
/* Hands a station a frame, at the end of its allocation, and lets any answers arrive. */
void subnet_fixture_deliver(struct sim_station *station, u8 kind, u8 jack, const u8 *frame,
			    u32 size);

#endif
