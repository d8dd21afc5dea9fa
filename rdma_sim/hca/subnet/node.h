/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An InfiniBand port's place in its subnet: its agents, its link, and its copy of the switch.
 * The host lets one caller at a time in, except into the functions that take a const node.
 * Times are in milliseconds, from any start.
 */
#ifndef SHCA_NODE_H
#define SHCA_NODE_H

#include "hca/port.h"
#include "hca/subnet/message.h"
#include "hca/wire/tunnel.h"

#define SHCA_GUIDS     8
#define SHCA_VENDOR_ID 0xffffff

enum shca_role {
	SHCA_ROLE_OFF,
	SHCA_ROLE_SEARCHING,
	SHCA_ROLE_MEMBER,
	SHCA_ROLE_HOST,
	SHCA_ROLE_CABLED,
};

enum shca_port_event {
	SHCA_PORT_LOST = BIT(0),
	SHCA_PORT_NEW_LID = BIT(1),
	SHCA_PORT_NEW_SM = BIT(2),
	SHCA_PORT_NEW_GIDS = BIT(3),
	SHCA_PORT_NEW_PKEYS = BIT(4),
	SHCA_PORT_ACTIVATED = BIT(5),
	SHCA_PORT_REREGISTER = BIT(6),
};

enum shca_trap_kind {
	SHCA_TRAP_LINK_STATE,
	SHCA_TRAP_LOCAL_CHANGE,
	SHCA_TRAP_BAD_MKEY,
	SHCA_TRAP_BAD_PKEY,
	SHCA_TRAP_BAD_QKEY,
	SHCA_TRAP_KINDS,
};

struct shca_trap {
	bool pending; /* until it is repressed */
	u32 due;
	u32 tid;
	u8 notice[SHCA_SMP_DATA_BYTES];
};

/* What a subnet management agent, the port's or the switch's, has in progress. */
struct shca_agent {
	struct shca_trap traps[SHCA_TRAP_KINDS];
	bool lease_running;
	u32 lease_end; /* zero until the next tick */
};

#define SHCA_PERFORMANCE_COUNTERS 16

/* Each performance counter's source as it stood at that counter's last reset. */
struct shca_baseline {
	u64 values[SHCA_PERFORMANCE_COUNTERS];
};

/* What the host of the switch knows of a jack besides. A new host starts these afresh. */
struct shca_guest {
	bool present;
	bool heard; /* by this host, and not only by the one before */
	u32 last_heard;
	u32 link_losses;
	u64 traffic[SHCA_TRAFFIC_KINDS];
	struct shca_baseline baseline;
};

struct shca_node {
	struct shca_port *port;
	struct shca_identity self; /* the host keeps the endpoint up to date */
	u32 events;		   /* enum shca_port_event, for the host to take after each call */

	u8 description[SHCA_SMP_DATA_BYTES];
	u8 info[SHCA_SMP_DATA_BYTES];
	u8 guids[SHCA_GUIDS][8];
	u8 sl_to_vl[SHCA_SL_TO_VL_BYTES];
	struct shca_arbitration arbitration;
	struct shca_agent agent;
	struct shca_baseline baseline;
	u64 violations[2]; /* of P_Keys and Q_Keys, already added to @info */

	enum shca_role role;
	u32 now; /* stands still while the machine does */
	u32 host_time;
	u32 next_round;
	u32 rounds;
	u32 serial;
	u32 training; /* zero while disabled; a new value asks for the link to start again */
	u32 epoch;    /* of the link that is up */
	u8 jack;      /* zero if not plugged in */

	struct shca_identity partner; /* the host of the switch, or the port at the cable's end */
	struct shca_rank partner_rank;
	u32 partner_heard;
	u32 partner_generation;
	u32 partner_training;

	u32 generation;
	u8 sums[SHCA_CHUNKS][4]; /* of the chunks of @sw */
	u8 wanted_sums[SHCA_CHUNKS][4];
	bool dirty[SHCA_CHUNKS];
	bool any_dirty;
	struct shca_agent switch_agent;
	struct shca_guest guests[SHCA_JACKS];
	struct shca_message outbox;
	struct shca_switch sw;
};

/* @node is zeroed. @seed must differ each time that a port with this GUID is made. */
void shca_node_init(struct shca_node *node, struct shca_port *port, u64 guid, u32 seed);
/* The Ethernet link has come up. @cabled asks for another such port instead of a switch. */
void shca_node_start(struct shca_node *node, bool cabled, u32 now);
void shca_node_stop(struct shca_node *node);
/* Call this after any other change, and when the time that it returns has passed. */
u32 shca_node_tick(struct shca_node *node, u32 now);
/* Takes a whole frame of kind SHCA_FRAME_SWITCH or SHCA_FRAME_CONTROL. */
void shca_node_receive(struct shca_node *node, const struct shca_tunnel_header *header,
		       const u8 *bytes, u32 now);

enum shca_verdict {
	SHCA_MAD_PASS, /* it is for a manager or an agent above the device */
	SHCA_MAD_CONSUMED,
	SHCA_MAD_REPLY, /* the MAD has been turned into its response */
};

/* Offers the port's agents a MAD that came from @slid. */
enum shca_verdict shca_node_mad(struct shca_node *node, u8 *mad, u16 slid, bool check_mkey);
void shca_node_set_capabilities(struct shca_node *node, u32 set, u32 clear);
void shca_node_set_description(struct shca_node *node, const u8 *description);
/* Brings the violation counters in @info up to date. */
void shca_node_refresh(struct shca_node *node);

struct shca_route {
	struct shca_lrh lrh;
	u64 jacks;  /* to send it out of; jack 0 is also the other end of a cable */
	bool local; /* the port itself gets it */
};

/* Where a packet from the port goes. Nowhere at all is a discard. */
void shca_node_route(const struct shca_node *node, const struct shca_path *path, bool from_qp0,
		     struct shca_route *route);
/* The kind of frame that @jack takes, and where; &node->self.endpoint if that is this host. */
const struct shca_endpoint *shca_node_endpoint(const struct shca_node *node, u32 jack, u8 *kind);
/* If data that is sent along @path arrives at this same port, its source LID. Otherwise zero. */
u16 shca_node_loop_lid(const struct shca_node *node, const struct shca_path *path);
/* Whether the port takes this packet, whose headers are sound. Fills in @origin if so. */
enum shca_counter shca_node_admit(const struct shca_node *node, const struct shca_lrh *lrh,
				  const u8 *bytes, struct shca_origin *origin);

/* The host supplies the rest. It may not call back into the node. */

enum shca_audience {
	SHCA_TO_ONE,
	SHCA_TO_PEERS, /* the addresses that the user has given */
	SHCA_TO_ALL,   /* those, and the Ethernet segment */
};

void shca_host_frame(struct shca_node *node, enum shca_audience audience,
		     const struct shca_endpoint *to, u8 kind, const u8 *bytes, u32 size);
u64 shca_host_counter(struct shca_port *port, enum shca_counter counter);

#endif
