/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the parts of the transport call in each other. Hosts use qp.h. */
#ifndef SHCA_TRANSPORT_H
#define SHCA_TRANSPORT_H

#include "hca/memory/access.h"
#include "hca/transport/qp.h"

/* A message always takes at least one packet. */
static inline u32 shca_packet_count(const struct shca_qp *qp, u32 length)
{
	return length ? (length - 1) / qp->attr.mtu + 1 : 1;
}

/* qp.c */
u16 shca_qp_pkey(const struct shca_qp *qp, u16 index);
/* Fills in @pkt's traits and returns the place for its payload, or NULL for "not now". */
u8 *shca_transmit_begin(struct shca_qp *qp, const struct shca_path *path, struct shca_packet *pkt);
void shca_transmit_commit(struct shca_qp *qp);
void shca_qp_refuse(struct shca_qp *qp, const struct shca_origin *origin,
		    const struct shca_packet *pkt, enum shca_counter cause);
enum shca_status shca_cause_status(enum shca_counter cause);

/* blame.c */
void shca_blame_qp(struct shca_qp *qp, enum shca_subject subject, enum shca_counter cause);
void shca_blame_packet(struct shca_qp *qp, const struct shca_packet *pkt, enum shca_counter cause);
void shca_blame_request(struct shca_qp *qp, const struct shca_send_wqe *wqe,
			enum shca_counter cause);

/* send_queue.c */
enum shca_request_trait {
	SHCA_REQ_UD = BIT(0),
	SHCA_REQ_UC = BIT(1),
	SHCA_REQ_RC = BIT(2),
	SHCA_REQ_LOCAL = BIT(3), /* sends no packet */
	SHCA_REQ_DATA = BIT(4),	 /* sends the bytes that it names */
	SHCA_REQ_READ = BIT(5),
	SHCA_REQ_ATOMIC = BIT(6),
	SHCA_REQ_ANSWERED = BIT(7), /* completes by a response of its own, not by an ACK */
};

struct shca_request_kind {
	u8 traits;
	u8 only, first, middle, last; /* its packets' opcodes */
};

const struct shca_request_kind *shca_request_kind(const struct shca_send_wqe *wqe);
bool shca_cursor_load(struct shca_qp *qp, struct shca_cursor *cursor);
void shca_cursor_advance(struct shca_cursor *cursor);
/* Completes the request at req.oldest, of which @wqe is a copy. */
void shca_send_complete(struct shca_qp *qp, const struct shca_send_wqe *wqe,
			enum shca_counter cause);
/* Fails the oldest request, and the QP or its send queue with it. */
void shca_send_fail(struct shca_qp *qp, enum shca_counter cause);
void shca_send_retire(struct shca_qp *qp);
void shca_send_flush(struct shca_qp *qp);

/* requester.c */
void shca_requester_start(struct shca_qp *qp);
void shca_requester_run(struct shca_qp *qp);
/* Describes the next @psns packets of a request as one. */
void shca_request_describe(const struct shca_qp *qp, const struct shca_cursor *at, u32 psns,
			   struct shca_packet *pkt);

/* shortcut.c */
/* Gives the neighbour the next packets, @psns or more. Returns how many, or zero if it cannot. */
u32 shca_shortcut(struct shca_qp *qp, const struct shca_cursor *at, u32 psns);

/* recovery.c */
u32 shca_window_limit(const struct shca_qp *qp);
u32 shca_read_span(const struct shca_qp *qp, const struct shca_cursor *cursor, u32 psn);
void shca_recovery_sent(struct shca_qp *qp, bool was_idle);
void shca_recovery_progress(struct shca_qp *qp, u32 psn);
void shca_recovery_rewind(struct shca_qp *qp);
void shca_recovery_resend(struct shca_qp *qp, enum shca_counter reason);
void shca_recovery_pause(struct shca_qp *qp, u8 rnr_timer);
void shca_recovery_not_ready(struct shca_qp *qp, u8 rnr_timer);

/* completer.c */
void shca_completer_receive(struct shca_qp *qp, const struct shca_packet *pkt);

/* receive_queue.c */
enum shca_counter shca_recv_claim(struct shca_qp *qp);
/* The bytes come from @span, unless that is NULL. */
enum shca_counter shca_recv_place(struct shca_qp *qp, u32 offset, const u8 *bytes,
				  const struct shca_span *span, u32 length);
void shca_recv_complete(struct shca_qp *qp, const struct shca_packet *pkt,
			struct shca_completion *wc);
void shca_recv_fail(struct shca_qp *qp, enum shca_counter cause);
void shca_recv_abandon(struct shca_qp *qp);
void shca_recv_flush(struct shca_qp *qp);

/* responder.c */
void shca_responder_receive(struct shca_qp *qp, const struct shca_packet *pkt);
/* On XRC, gives the QP the PD of that SRQ. False if its domain has none such. */
bool shca_responder_select(struct shca_qp *qp, u32 srqn);
/* @span has the payload, or takes the response. After a failure packets can be sent instead. */
bool shca_responder_take(struct shca_qp *qp, const struct shca_packet *pkt,
			 const struct shca_span *span);
void shca_responder_fail(struct shca_qp *qp, const struct shca_packet *pkt, enum shca_counter cause,
			 u32 psn);

/* reply.c */
enum shca_counter shca_reply_execute(struct shca_qp *qp, const struct shca_packet *pkt);
enum shca_counter shca_reply_read_into(struct shca_qp *qp, const struct shca_packet *pkt,
				       const struct shca_span *span);
void shca_reply_repeat(struct shca_qp *qp, const struct shca_packet *pkt, u32 psn);
void shca_reply_acknowledge(struct shca_qp *qp, u8 syndrome, u32 psn);
void shca_reply_run(struct shca_qp *qp);

/* datagram.c */
void shca_datagram_receive(struct shca_qp *qp, const struct shca_origin *origin,
			   const struct shca_packet *pkt);

#endif
