// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "subnet_fixture.h"

/* More than a fetch of the whole switch costs, and less than any loop would */
#define MAX_ANSWERS (4 * SHCA_CHUNKS)

/* Bringing a subnet up costs more than any input, so it is done once and copied. */
static struct snapshot {
	bool taken;
	struct shca_node nodes[FUZZ_STATIONS];
	struct shca_port ports[FUZZ_STATIONS];
} snapshots[2];

/* The transports read these with no check of their own. */
static void check_station(struct sim_station *station)
{
	const struct shca_node *node = &station->node;
	const struct shca_path path = { .dlid = SIM_SWITCH_LID + 1 + !station->number };
	struct shca_route route;

	sim_check(node->jack < SHCA_JACKS);
	sim_check(shca_port_state(node->info) >= SHCA_PORT_DOWN);
	sim_check(shca_port_state(node->info) <= SHCA_PORT_ACTIVE);
	sim_check(shca_link_is_up(node->info) ==
		  (shca_physical_state(node->info) == SHCA_PHYSICAL_LINK_UP));
	sim_check(shca_port_lid(node->info) < SHCA_FIRST_MLID);
	sim_check(node->port->mtu >= 256 && node->port->mtu <= SHCA_MAX_MTU);
	sim_check(get_unaligned_be64(node->guids[0]) == SIM_FIRST_GUID + station->number);
	shca_node_route(node, &path, false, &route);
	sim_check(__builtin_popcountll(route.jacks) + route.local <= 1);
}

static void take_snapshot(struct snapshot *snapshot, bool cabled)
{
	struct sim_segment *segment;
	u32 i;

	sim_world_reset(0);
	segment = sim_segment_create(FUZZ_STATIONS);
	for (i = 0; i < FUZZ_STATIONS; i++) {
		sim_station_boot(segment->stations[i], cabled);
		sim_clock_advance(500 * SIM_MS);
	}
	sim_check(sim_manager_sweep(&(struct sim_manager){ .station = segment->stations[0] }));
	for (i = 0; i < FUZZ_STATIONS; i++) {
		snapshot->nodes[i] = segment->stations[i]->node;
		snapshot->ports[i] = segment->stations[i]->adapter->port;
	}
	snapshot->taken = true;
}

struct sim_segment *subnet_fixture_start(bool cabled)
{
	struct snapshot *snapshot = &snapshots[cabled];
	struct sim_segment *segment;
	u32 i;

	if (!snapshot->taken)
		take_snapshot(snapshot, cabled);
	sim_world_reset(0);
	segment = sim_segment_create(FUZZ_STATIONS);
	segment->observe = check_station;
	for (i = 0; i < FUZZ_STATIONS; i++) {
		struct sim_station *station = segment->stations[i];

		station->adapter->port = snapshot->ports[i];
		station->node = snapshot->nodes[i];
		station->node.port = &station->adapter->port;
		station->clock_offset = station->node.host_time;
		station->running = true;
		sim_station_wake(station);
	}
	return segment;
}

void subnet_fixture_deliver(struct sim_station *station, u8 kind, u8 jack, const u8 *frame,
			    u32 size)
{
	const struct shca_tunnel_header header = {
		.kind = kind, .jack = jack, .pieces = 1, .size = size, .fabric = SIM_FABRIC
	};
	u32 type, answers = 0, *messages = station->segment->messages;
	u8 *datagram = sim_alloc(SHCA_TUNNEL_BYTES + size);

	memset(messages, 0, sizeof(station->segment->messages));
	shca_tunnel_build(datagram, &header);
	memcpy(datagram + SHCA_TUNNEL_BYTES, frame, size);
	sim_station_receive(station, datagram, SHCA_TUNNEL_BYTES + size);
	sim_free(datagram);

	sim_clock_advance(20 * SIM_MS);
	for (type = 0; type < SHCA_MSG_TYPES; type++)
		answers += messages[type];
	sim_check(answers <= MAX_ANSWERS);
}
