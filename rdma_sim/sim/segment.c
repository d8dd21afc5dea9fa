// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/segment.h"

#include "sim/station.h"
#include "sim/world.h"

struct sim_segment *sim_segment_create(u32 count)
{
	struct sim_segment *segment = sim_alloc(sizeof(*segment));

	segment->link.latency = 20 * SIM_US;
	segment->broadcast = true;
	for (; segment->count < count; segment->count++)
		segment->stations[segment->count] = sim_station_create(segment, segment->count);
	return segment;
}

struct shca_endpoint sim_segment_endpoint(u32 number)
{
	return (struct shca_endpoint){ .ipv4 = { 192, 0, 2, number + 1 } };
}

u64 sim_segment_find(const struct sim_segment *segment, const struct shca_endpoint *endpoint)
{
	u32 number = endpoint->ipv4[3] - 1U;
	struct shca_endpoint known = sim_segment_endpoint(number);

	return number < segment->count && !memcmp(endpoint, &known, sizeof(known)) ?
		       1ULL << number :
		       0;
}

static void count(const struct sim_station *from, u64 to, u8 kind, const u8 *bytes)
{
	static const char *const names[SHCA_MSG_TYPES] = {
		"packet", "probe", "refer", "beacon", "hello", "fetch", "chunk", "resign", "cable",
	};
	u8 type = kind == SHCA_FRAME_CONTROL ? bytes[0] : 0;

	sim_check(type < SHCA_MSG_TYPES);
	from->segment->messages[type]++;
	sim_trace("%u sends %s to %#llx", from->number, names[type], to);
}

void shca_host_frame(struct shca_node *node, enum shca_audience audience,
		     const struct shca_endpoint *to, u8 kind, const u8 *bytes, u32 size)
{
	static u8 datagram[SHCA_TUNNEL_BYTES + SHCA_MAX_LINK_BYTES];
	static const struct sim_link loopback;
	const struct shca_tunnel_header header = {
		.kind = kind, .jack = node->jack, .pieces = 1, .size = size, .fabric = SIM_FABRIC
	};
	struct sim_station *from = container_of(node, struct sim_station, node);
	struct sim_segment *segment = from->segment;
	u64 near = (segment->far_side >> from->number) & 1 ? segment->far_side : ~segment->far_side;
	u64 receivers = audience == SHCA_TO_ONE ? sim_segment_find(segment, to) : from->peers;
	u32 i;

	sim_check(size && size <= SHCA_MAX_LINK_BYTES);
	if (audience == SHCA_TO_ALL && segment->broadcast)
		receivers = ~0ULL >> (SIM_MAX_STATIONS - segment->count);
	if (receivers)
		count(from, receivers, kind, bytes);

	shca_tunnel_build(datagram, &header);
	memcpy(datagram + SHCA_TUNNEL_BYTES, bytes, size);
	for (receivers &= near; receivers; receivers &= receivers - 1) {
		i = __builtin_ctzll(receivers);
		sim_link_send(i == from->number ? &loopback : &segment->link, datagram,
			      SHCA_TUNNEL_BYTES + size, sim_station_receive, segment->stations[i]);
	}
}
