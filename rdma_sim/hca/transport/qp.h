/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue pair, and the engine's entry points. The host feeds a QP packets and time-outs, and
 * then calls shca_qp_run() to let it send whatever is due.
 */
#ifndef SHCA_QP_H
#define SHCA_QP_H

#include "hca/host.h"
#include "hca/port.h"
#include "hca/wire/packet.h"

#define SHCA_MAX_READ_DEPTH    128
#define SHCA_RNR_RETRY_FOREVER 7

enum shca_qp_state {
	SHCA_QPS_RESET,
	SHCA_QPS_INIT,
	SHCA_QPS_RTR,
	SHCA_QPS_RTS,
	SHCA_QPS_SQD,
	SHCA_QPS_SQE,
	SHCA_QPS_ERROR,
};

/* An XRC QP is an RC QP that works in one direction only. */
enum shca_xrc {
	SHCA_NOT_XRC,
	SHCA_XRC_SENDER,
	SHCA_XRC_RECEIVER, /* each request names an SRQ, whose PD then stands for the QP's */
};

/* The host writes these, as the verbs allow, before it changes the state. */
struct shca_qp_attr {
	struct shca_path path;
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u32 sq_psn; /* read on the way from RTR to RTS */
	u32 rq_psn; /* read on the way from Init to RTR */
	u16 mtu;    /* in bytes */
	u16 pkey_index;
	u8 timeout;
	u8 retry_count;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool notify_drained;
};

/*
 * A place in the send queue, with a copy of the request there. Nothing else is kept about a
 * request, so a QP's size does not depend on its depth. If the ring is rewritten between two
 * reads the cursors disagree, which can fail or stall this QP and do nothing worse.
 */
struct shca_cursor {
	u32 index;
	u32 psn; /* of the request's first packet */
	u32 packets;
	bool loaded;
	struct shca_send_wqe *wqe; /* the host's memory, set at creation */
};

enum shca_timer {
	SHCA_TIMER_OFF,
	SHCA_TIMER_ACK,
	SHCA_TIMER_PROBE, /* an early resend that costs no retry */
	SHCA_TIMER_PAUSE, /* nothing is sent until it expires */
};

struct shca_requester {
	/* In order: unacked_psn <= next_psn <= unsent_psn */
	u32 unacked_psn;
	u32 next_psn;
	u32 unsent_psn;
	u32 fresh_psn; /* packets before it may reach the responder as duplicates */
	u32 unstarted; /* index of the first request that has had no effect yet */
	u32 window;    /* packets allowed in flight */
	u32 reads;     /* requests between unacked_psn and next_psn that await a response */

	/* A request that failed locally completes only when all before it have. */
	enum shca_counter fault;
	u32 fault_index;

	enum shca_timer timer;
	bool progressed; /* since the timer was started */
	bool rewound;	 /* to the present unacked_psn, so further NAKs for it are echoes */
	bool draining;
	bool probing;	/* the window is one packet until there is progress */
	bool timed_out; /* since the last progress */
	u8 probe_delay;
	u8 retries;
	u8 rnr_retries;

	struct shca_cursor oldest; /* the next to complete */
	struct shca_cursor sending;
};

/* The answer to one READ, atomic or FLUSH, kept so that it can be given again. */
struct shca_reply {
	union {
		u64 va; /* of the next byte to send */
		u64 original;
	};
	u32 rkey;
	u32 length; /* still to send */
	u32 first_psn;
	u32 end_psn;
	u32 next_psn; /* equals end_psn when nothing is due */
	/* Packed, so that an array of these fills a power of two. */
	u32 msn : 24;
	u32 opcode : 7; /* of the request */
	u32 started : 1;
};

struct shca_responder {
	u32 expected_psn;
	u32 msn;
	bool established;
	bool out_of_sequence; /* a NAK has asked for expected_psn; later packets get no other */

	/* The message in progress */
	u16 message; /* SHCA_IS_SEND, SHCA_IS_WRITE or zero */
	u32 received;
	u32 dma_length;
	u32 rkey;
	u32 srqn; /* of an XRC receiver */
	u64 va;

	/* The ACK or NAK that is due after the replies */
	bool ack_due;
	u8 syndrome;
	u32 ack_psn;
	bool failing; /* it is a fatal NAK, after which the QP fails */

	/* Counts of replies, in order: due <= made, answered <= made */
	u32 replies_due;      /* none before this one has anything to send */
	u32 replies_answered; /* sent in full at least once */
	u32 replies_made;

	bool has_wqe;
	struct shca_recv_wqe *wqe; /* the host's memory, set at creation */
};

/*
 * The other end of an RC connection within one port. The host has checked that each QP's path
 * leads to the other, and lets nobody else into @qp. Requests then skip the packets if they can.
 */
struct shca_neighbour {
	struct shca_qp *qp;
	/* What the engine has moved that way, for the host to count */
	u32 packets;
	u32 bytes;
};

/* Why a key last refused the QP, for the report */
struct shca_denial {
	u32 key;
	u64 early;   /* bytes that lie before the key's range */
	u64 lacking; /* bytes that lie after it, or rights */
};

struct shca_qp {
	/* Set by the host at creation */
	struct shca_port *port;
	const void *pd;
	u32 qpn;
	enum shca_service service;
	enum shca_xrc xrc;
	bool signal_all;
	bool has_srq;

	/* The host's shca_replies_bytes(), for attr.max_dest_rd_atomic */
	struct shca_reply *replies;
	int budget; /* packets that may be sent before the host gets the CPU back */
	struct shca_neighbour *neighbour; /* optional, for one call of shca_qp_run() */

	enum shca_qp_state state;
	struct shca_qp_attr attr;
	struct shca_requester req;
	struct shca_responder resp;
	struct shca_denial denial;
	/* While the host sets this, the expected RC request is refused with that cause. */
	enum shca_counter forced;
};

/* A power of two, so that free-running counts index the array across their wrap. */
static inline u32 shca_reply_slots(u8 depth)
{
	return depth > 1 ? 1U << (32 - __builtin_clz(depth - 1U)) : depth;
}

/* An XRC receiver's replies are followed by the SRQ number of each. */
static inline size_t shca_replies_bytes(const struct shca_qp *qp, u8 depth)
{
	return shca_reply_slots(depth) * (sizeof(*qp->replies) + (qp->xrc ? sizeof(u32) : 0));
}

/* The host has checked that the verbs allow this transition. */
void shca_qp_set_state(struct shca_qp *qp, enum shca_qp_state state);
/* Reports @cause, enters the Error state and raises a fatal event, unless the QP is at rest. */
void shca_qp_fail(struct shca_qp *qp, enum shca_counter cause);
/* The host has replaced @replies, or changed attr.max_dest_rd_atomic. */
void shca_qp_forget_replies(struct shca_qp *qp);
/* @bytes runs from the BTH to the ICRC, which the host has checked and left out. */
void shca_qp_receive(struct shca_qp *qp, const struct shca_origin *origin, const u8 *bytes,
		     u32 size);
void shca_qp_timeout(struct shca_qp *qp);
/* Sends until there is nothing to send or @budget is spent. If it is, call again. */
void shca_qp_run(struct shca_qp *qp);

#endif
