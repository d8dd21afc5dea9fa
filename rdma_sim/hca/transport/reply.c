// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* All that an RC responder sends, in PSN order: responses, their repeats, ACKs and NAKs. */
#include "hca/transport/transport.h"

static struct shca_reply *reply_at(const struct shca_qp *qp, u32 count)
{
	return &qp->replies[count & (shca_reply_slots(qp->attr.max_dest_rd_atomic) - 1)];
}

static u32 *srqn_of(const struct shca_qp *qp, const struct shca_reply *reply)
{
	return (u32 *)(qp->replies + shca_reply_slots(qp->attr.max_dest_rd_atomic)) +
	       (reply - qp->replies);
}

void shca_qp_forget_replies(struct shca_qp *qp)
{
	qp->resp.replies_due = 0;
	qp->resp.replies_answered = 0;
	qp->resp.replies_made = 0;
	if (qp->attr.max_dest_rd_atomic)
		memset(qp->replies, 0, shca_replies_bytes(qp, qp->attr.max_dest_rd_atomic));
}

static u32 access_needed(const struct shca_packet *pkt)
{
	switch (pkt->opcode) {
	case SHCA_OP_READ:
		return SHCA_ACCESS_REMOTE_READ;
	case SHCA_OP_ATOMIC_WRITE:
		return SHCA_ACCESS_REMOTE_WRITE;
	case SHCA_OP_FLUSH:
		return (pkt->feth & SHCA_FLUSH_PLACEMENT) == SHCA_FLUSH_GLOBAL ?
			       SHCA_ACCESS_FLUSH_GLOBAL :
			       SHCA_ACCESS_FLUSH_PERSISTENT;
	default:
		return SHCA_ACCESS_REMOTE_ATOMIC;
	}
}

static void aim_read(struct shca_reply *reply, const struct shca_packet *pkt)
{
	reply->va = pkt->va;
	reply->rkey = pkt->rkey;
	reply->length = pkt->dma_length;
}

static enum shca_counter perform(struct shca_qp *qp, const struct shca_packet *pkt,
				 struct shca_reply *reply)
{
	struct shca_claim claim = {
		.pd = qp->pd,
		.addr = pkt->va,
		.key = pkt->rkey,
		.access = access_needed(pkt),
	};

	if (!(qp->attr.access & claim.access))
		return SHCA_QP_PERMISSION;

	switch (pkt->opcode) {
	case SHCA_OP_READ:
		if (pkt->dma_length > SHCA_MAX_MESSAGE_BYTES)
			return SHCA_BAD_DMA_LENGTH;
		aim_read(reply, pkt);
		claim.length = pkt->dma_length;
		return claim.length ? shca_memory_check(qp, &claim) : SHCA_OK;
	case SHCA_OP_FLUSH:
		if (!(pkt->feth & SHCA_FLUSH_WHOLE_REGION))
			claim.length = pkt->dma_length;
		/* Earlier WRITEs become visible to every CPU before the response says so. */
		smp_mb();
		return shca_memory_check(qp, &claim);
	case SHCA_OP_ATOMIC_WRITE:
		if (pkt->length != sizeof(u64) || pkt->dma_length != sizeof(u64))
			return SHCA_BAD_DMA_LENGTH;
		return shca_memory_atomic(qp, pkt, &reply->original);
	default:
		return shca_memory_atomic(qp, pkt, &reply->original);
	}
}

enum shca_counter shca_reply_execute(struct shca_qp *qp, const struct shca_packet *pkt)
{
	struct shca_responder *resp = &qp->resp;
	u32 slots = shca_reply_slots(qp->attr.max_dest_rd_atomic);
	struct shca_reply reply = { .opcode = pkt->opcode };
	enum shca_counter cause;

	if (resp->replies_made - resp->replies_answered >= qp->attr.max_dest_rd_atomic)
		return SHCA_TOO_MANY_READS;
	cause = perform(qp, pkt, &reply);
	if (cause)
		return cause;

	reply.first_psn = resp->expected_psn;
	reply.next_psn = resp->expected_psn;
	resp->expected_psn += shca_packet_count(qp, reply.length);
	reply.end_psn = resp->expected_psn;
	reply.msn = ++resp->msn;
	if (qp->xrc)
		*srqn_of(qp, reply_at(qp, resp->replies_made)) = pkt->srqn;
	*reply_at(qp, resp->replies_made++) = reply;
	/* A repeat that was due in this slot is one that the requester has since done without. */
	if (resp->replies_made - resp->replies_due > slots)
		resp->replies_due = resp->replies_made - slots;
	return SHCA_OK;
}

/* No reply is kept: the requester has the data, and cannot ask again. */
enum shca_counter shca_reply_read_into(struct shca_qp *qp, const struct shca_packet *pkt,
				       const struct shca_span *span)
{
	const struct shca_sge range = { pkt->va, pkt->dma_length, pkt->rkey };
	const struct shca_span source = { qp, { qp->pd, &range, 1 }, 0, SHCA_ACCESS_REMOTE_READ };
	enum shca_counter cause;

	if (!qp->attr.max_dest_rd_atomic)
		return SHCA_TOO_MANY_READS;
	if (!(qp->attr.access & SHCA_ACCESS_REMOTE_READ))
		return SHCA_QP_PERMISSION;
	cause = shca_memory_move(*span, source, pkt->dma_length);
	if (!cause) {
		qp->resp.expected_psn += shca_packet_count(qp, pkt->dma_length);
		qp->resp.msn++;
	}
	return cause;
}

/* A duplicate that fits no reply still kept is ignored: its requester has the answer. */
void shca_reply_repeat(struct shca_qp *qp, const struct shca_packet *pkt, u32 psn)
{
	struct shca_responder *resp = &qp->resp;
	u32 age, slots = shca_reply_slots(qp->attr.max_dest_rd_atomic);

	for (age = 1; age <= slots; age++) {
		u32 count = resp->replies_made - age;
		struct shca_reply *reply = reply_at(qp, count);

		if (psn - reply->first_psn >= reply->end_psn - reply->first_psn)
			continue;
		if (pkt->opcode != reply->opcode)
			return;
		if (pkt->opcode == SHCA_OP_READ) {
			if (shca_packet_count(qp, pkt->dma_length) != reply->end_psn - psn)
				return;
			aim_read(reply, pkt);
		}
		reply->next_psn = psn;
		reply->started = false;
		if (shca_before(count, resp->replies_due))
			resp->replies_due = count;
		return;
	}
}

/* Only the latest is kept: each ACK or NAK says all that the ones before it did. */
void shca_reply_acknowledge(struct shca_qp *qp, u8 syndrome, u32 psn)
{
	qp->resp.ack_due = true;
	qp->resp.syndrome = syndrome;
	qp->resp.ack_psn = psn;
}

static u8 *begin(struct shca_qp *qp, struct shca_packet *pkt)
{
	pkt->dest_qpn = qp->attr.dest_qpn;
	pkt->pkey = shca_qp_pkey(qp, qp->attr.pkey_index);
	return shca_transmit_begin(qp, &qp->attr.path, pkt);
}

static u8 response_opcode(const struct shca_reply *reply)
{
	bool last = reply->next_psn + 1 == reply->end_psn;

	if (shca_opcode_traits(reply->opcode) & SHCA_HAS_ATOMIC_ETH)
		return SHCA_OP_ATOMIC_ACK;
	if (reply->started)
		return last ? SHCA_OP_RESPONSE_LAST : SHCA_OP_RESPONSE_MIDDLE;
	return last ? SHCA_OP_RESPONSE_ONLY : SHCA_OP_RESPONSE_FIRST;
}

/* The memory that a READ was granted has gone since. */
static void abandon_read(struct shca_qp *qp, struct shca_reply *reply, enum shca_counter cause)
{
	const struct shca_packet request = {
		.opcode = SHCA_OP_READ,
		.traits = shca_opcode_traits(SHCA_OP_READ),
		.va = reply->va,
		.dma_length = reply->length,
	};

	if (shca_before(qp->resp.replies_due, qp->resp.replies_answered)) {
		/*
		 * This is a repeat, perhaps of a READ whose requester has the data and whose key
		 * is rightly gone. If not, the requester runs out of retries.
		 */
		shca_blame_packet(qp, &request, cause);
		reply->next_psn = reply->end_psn;
	} else {
		shca_responder_fail(qp, &request, cause, reply->next_psn);
		qp->resp.replies_due = qp->resp.replies_made;
	}
}

/* False if the packet has to wait. */
static bool send_response(struct shca_qp *qp, struct shca_reply *reply)
{
	struct shca_claim claim = {
		.addr = reply->va,
		.length = min_t(u32, reply->length, qp->attr.mtu),
		.key = reply->rkey,
		.access = SHCA_ACCESS_REMOTE_READ,
	};
	struct shca_packet pkt = {
		.opcode = response_opcode(reply),
		.syndrome = SHCA_AETH_ACK_NO_CREDITS,
		.psn = reply->next_psn,
		.length = claim.length,
		.msn = reply->msn,
		.original = reply->original,
	};
	u8 *payload = begin(qp, &pkt);
	enum shca_counter cause;

	if (!payload)
		return false;
	/* If the SRQ has gone, no key has the PD that this leaves. */
	if (qp->xrc)
		shca_responder_select(qp, *srqn_of(qp, reply));
	claim.pd = qp->pd;
	cause = shca_memory_read(qp, &claim, payload);
	if (cause == SHCA_MEMORY_ABSENT)
		return false;
	if (cause) {
		abandon_read(qp, reply, cause);
		return true;
	}

	shca_transmit_commit(qp);
	reply->va += claim.length;
	reply->length -= claim.length;
	reply->next_psn++;
	reply->started = true;
	return true;
}

static void send_ack(struct shca_qp *qp)
{
	struct shca_packet pkt = {
		.opcode = SHCA_OP_ACK,
		.syndrome = qp->resp.syndrome,
		.psn = qp->resp.ack_psn,
		.msn = qp->resp.msn,
	};

	if (!begin(qp, &pkt))
		return;
	shca_transmit_commit(qp);
	qp->resp.ack_due = false;
	if (qp->resp.failing)
		shca_qp_set_state(qp, SHCA_QPS_ERROR);
}

void shca_reply_run(struct shca_qp *qp)
{
	struct shca_responder *resp = &qp->resp;

	while (resp->replies_due != resp->replies_made) {
		struct shca_reply *reply = reply_at(qp, resp->replies_due);

		if (reply->next_psn == reply->end_psn) {
			if (shca_before(resp->replies_answered, ++resp->replies_due))
				resp->replies_answered = resp->replies_due;
		} else if (qp->budget <= 0 || !send_response(qp, reply)) {
			return;
		}
	}
	if (resp->ack_due)
		send_ack(qp);
}
