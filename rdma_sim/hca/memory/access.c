// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "hca/memory/access.h"

#include "hca/transport/qp.h"

#define WRITING (SHCA_ACCESS_LOCAL_WRITE | SHCA_ACCESS_REMOTE_WRITE | SHCA_ACCESS_REMOTE_ATOMIC)

static enum shca_counter map(struct shca_qp *qp, const struct shca_claim *claim,
			     const struct shca_grant *grant, u32 done, u32 *size, u8 **bytes)
{
	*size = claim->length - done;
	switch (shca_host_key_map(qp, grant->region, grant->offset + done, claim->access & WRITING,
				  size, bytes)) {
	case SHCA_MAPPED:
		return SHCA_OK;
	case SHCA_ABSENT:
		return SHCA_MEMORY_ABSENT;
	default:
		qp->denial = (struct shca_denial){ .key = claim->key };
		return shca_claim_is_remote(claim) ? SHCA_RKEY_BOUNDS : SHCA_LKEY_BOUNDS;
	}
}

/*
 * Programs poll on the last byte of a buffer to learn that a WRITE has arrived, although the
 * specification promises no order. A copy routine may store in any order, so that byte goes last.
 */
static void place(u8 *to, const u8 *from, u32 size)
{
	shca_host_copy(to, from, size - 1);
	/* The poller's own read barrier pairs with this one. */
	smp_wmb();
	WRITE_ONCE(to[size - 1], from[size - 1]);
}

/* Memory is read into @to, or else written from @from. */
static enum shca_counter transfer(struct shca_qp *qp, const struct shca_claim *claim, u8 *to,
				  const u8 *from)
{
	struct shca_grant grant;
	enum shca_counter cause;
	u32 done, size;
	u8 *bytes;

	if (!claim->length)
		return SHCA_OK;
	cause = shca_key_open(qp, claim, &grant);
	if (cause)
		return cause;

	for (done = 0; done < claim->length; done += size) {
		cause = map(qp, claim, &grant, done, &size, &bytes);
		if (cause)
			break;
		if (to)
			shca_host_copy(to + done, bytes, size);
		else
			place(bytes, from + done, size);
	}
	shca_key_close(&grant);
	return cause;
}

enum shca_counter shca_memory_check(struct shca_qp *qp, const struct shca_claim *claim)
{
	struct shca_grant grant;
	enum shca_counter cause = shca_key_open(qp, claim, &grant);

	if (!cause)
		shca_key_close(&grant);
	return cause;
}

enum shca_counter shca_memory_read(struct shca_qp *qp, const struct shca_claim *claim, u8 *to)
{
	return transfer(qp, claim, to, NULL);
}

enum shca_counter shca_memory_write(struct shca_qp *qp, const struct shca_claim *claim,
				    const u8 *from)
{
	return transfer(qp, claim, NULL, from);
}

static u64 updated(const struct shca_packet *pkt, u64 old)
{
	u64 value;

	switch (pkt->opcode) {
	case SHCA_OP_COMPARE_SWAP:
		return old == pkt->compare ? pkt->swap_add : old;
	case SHCA_OP_FETCH_ADD:
		return old + pkt->swap_add;
	default:
		memcpy(&value, pkt->payload, sizeof(value));
		return value;
	}
}

enum shca_counter shca_memory_atomic(struct shca_qp *qp, const struct shca_packet *pkt,
				     u64 *original)
{
	const struct shca_claim claim = {
		.pd = qp->pd,
		.addr = pkt->va,
		.length = sizeof(u64),
		.key = pkt->rkey,
		.access = pkt->opcode == SHCA_OP_ATOMIC_WRITE ? SHCA_ACCESS_REMOTE_WRITE :
								SHCA_ACCESS_REMOTE_ATOMIC,
	};
	struct shca_grant grant;
	enum shca_counter cause;
	u8 *bytes;
	u32 size;

	if (pkt->va % sizeof(u64))
		return SHCA_MISALIGNED_ATOMIC;
	cause = shca_key_open(qp, &claim, &grant);
	if (cause)
		return cause;

	cause = map(qp, &claim, &grant, 0, &size, &bytes);
	/* A zero-based window can put an aligned address on memory that is not. */
	if (!cause && (size < sizeof(u64) || (uintptr_t)bytes % sizeof(u64)))
		cause = SHCA_MISALIGNED_ATOMIC;
	if (!cause) {
		u64 *word = (u64 *)bytes;

		do {
			*original = READ_ONCE(*word);
		} while (cmpxchg64(word, *original, updated(pkt, *original)) != *original);
	}
	shca_key_close(&grant);
	return cause;
}

/* Claims up to @length bytes at the start of @span, as far as they lie in one entry. */
static enum shca_counter claim_next(struct shca_span *span, u32 length, struct shca_claim *claim)
{
	struct shca_sg_list *list = &span->list;

	for (; list->count && span->offset >= list->sge->length; list->count--)
		span->offset -= list->sge++->length;
	/* A short gather would put stale buffer contents on the wire. */
	if (!list->count)
		return SHCA_WQE_MALFORMED;

	*claim = (struct shca_claim){
		.pd = list->pd,
		.addr = list->sge->addr + span->offset,
		.length = min_t(u32, list->sge->length - span->offset, length),
		.key = list->sge->lkey,
		.access = span->access,
	};
	if (claim->addr >= list->sge->addr)
		return SHCA_OK;
	span->qp->denial = (struct shca_denial){ .key = claim->key };
	return SHCA_LKEY_BOUNDS;
}

static enum shca_counter walk(struct shca_qp *qp, const struct shca_sg_list *list, u32 offset,
			      u8 *to, const u8 *from, u32 length)
{
	struct shca_span span = { qp, *list, offset, to ? 0 : SHCA_ACCESS_LOCAL_WRITE };
	struct shca_claim claim;
	enum shca_counter cause;
	u32 done;

	for (done = 0; done < length; done += claim.length) {
		cause = claim_next(&span, length - done, &claim);
		if (!cause)
			cause = to ? transfer(qp, &claim, to + done, NULL) :
				     transfer(qp, &claim, NULL, from + done);
		if (cause)
			return cause;
		span.offset += claim.length;
	}
	return SHCA_OK;
}

enum shca_counter shca_memory_gather(struct shca_qp *qp, const struct shca_sg_list *list,
				     u32 offset, u8 *to, u32 length)
{
	return walk(qp, list, offset, to, NULL, length);
}

enum shca_counter shca_memory_scatter(struct shca_qp *qp, const struct shca_sg_list *list,
				      u32 offset, const u8 *from, u32 length)
{
	return walk(qp, list, offset, NULL, from, length);
}

struct end {
	struct shca_qp *qp;
	struct shca_claim claim;
	struct shca_grant grant;
};

static enum shca_counter copy_granted(const struct end *to, const struct end *from)
{
	enum shca_counter cause;
	u32 done, size, room;
	u8 *source, *target;

	for (done = 0; done < to->claim.length; done += size) {
		cause = map(from->qp, &from->claim, &from->grant, done, &size, &source);
		if (!cause)
			cause = map(to->qp, &to->claim, &to->grant, done, &room, &target);
		if (cause)
			return cause;
		size = min_t(u32, size, room);
		place(target, source, size);
	}
	return SHCA_OK;
}

/* Only a remote key can be a window, and a window is held before any region. */
static enum shca_counter copy_claimed(struct end *to, struct end *from)
{
	struct end *first = shca_claim_is_remote(&to->claim) ? to : from;
	struct end *second = first == to ? from : to;
	enum shca_counter cause = shca_key_open(first->qp, &first->claim, &first->grant);

	if (cause)
		return cause;
	cause = shca_key_open(second->qp, &second->claim, &second->grant);
	if (!cause) {
		cause = copy_granted(to, from);
		shca_key_close(&second->grant);
	}
	shca_key_close(&first->grant);
	return cause;
}

enum shca_counter shca_memory_move(struct shca_span to, struct shca_span from, u32 length)
{
	struct end target = { .qp = to.qp }, source = { .qp = from.qp };
	enum shca_counter cause = SHCA_OK;

	while (length && !cause) {
		cause = claim_next(&from, length, &source.claim);
		if (!cause)
			cause = claim_next(&to, source.claim.length, &target.claim);
		if (cause)
			break;
		source.claim.length = target.claim.length;
		cause = copy_claimed(&target, &source);
		to.offset += target.claim.length;
		from.offset += target.claim.length;
		length -= target.claim.length;
	}
	return cause;
}
