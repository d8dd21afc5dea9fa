// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Send queues: doorbells, and the decoding of their WQEs. */
#include "mthca/card/parts.h"

#define DATAGRAM_UNITS 3
#define DATAGRAM_QPN   32
#define DATAGRAM_QKEY  36
#define TAVOR_AV_LKEY  4
#define TAVOR_AV       8
#define INLINE_HEADER  4
#define DETH_BYTES     8
#define MOST_HEADERS   (SHCA_LRH_BYTES + SHCA_GRH_BYTES + SHCA_BTH_BYTES + DETH_BYTES)

/* The part of a WQE's copy that has not been decoded yet */
struct reader {
	const u8 *bytes;
	u32 units;
};

static const struct operation {
	u8 ours;
	u8 theirs;
	u8 operand_units;
} operations[] = {
	{ MT_SEND, SHCA_WR_SEND, 0 },		{ MT_SEND_IMMEDIATE, SHCA_WR_SEND_IMM, 0 },
	{ MT_WRITE, SHCA_WR_WRITE, 1 },		{ MT_WRITE_IMMEDIATE, SHCA_WR_WRITE_IMM, 1 },
	{ MT_READ, SHCA_WR_READ, 1 },		{ MT_COMPARE_SWAP, SHCA_WR_COMPARE_SWAP, 2 },
	{ MT_FETCH_ADD, SHCA_WR_FETCH_ADD, 2 },
};

u8 mt_send_opcode(u32 opcode)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(operations); i++)
		if (operations[i].theirs == opcode)
			return operations[i].ours;
	return 0;
}

static const struct operation *find_operation(u8 opcode)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(operations); i++)
		if (operations[i].ours == opcode)
			return &operations[i];
	return NULL;
}

static const u8 *take(struct reader *reader, u32 units)
{
	const u8 *bytes = reader->bytes;

	if (units > reader->units)
		return NULL;
	reader->bytes += (size_t)units * MT_UNIT_BYTES;
	reader->units -= units;
	return bytes;
}

static enum shca_counter read_operands(struct reader *reader, u32 units, struct shca_send_wqe *wqe)
{
	const u8 *operands = take(reader, units);

	if (!operands)
		return SHCA_WQE_MALFORMED;
	if (units) {
		wqe->remote.va = get_unaligned_be64(operands);
		wqe->remote.rkey = get_unaligned_be32(operands + 8);
	}
	if (units > 1) {
		wqe->remote.swap_add = get_unaligned_be64(operands + MT_UNIT_BYTES);
		wqe->remote.compare = get_unaligned_be64(operands + MT_UNIT_BYTES + 8);
	}
	return SHCA_OK;
}

/* A mem-free card's WQE holds the address vector, and a Tavor's points to it. */
static enum shca_counter read_address(struct mt_card *card, const struct mt_qp *qp,
				      struct reader *reader, struct shca_send_wqe *wqe)
{
	const u8 *datagram = take(reader, DATAGRAM_UNITS);
	struct mt_buffer buffer = qp->sq.buffer;
	u8 vector[MT_PATH_BYTES];

	if (!datagram)
		return SHCA_WQE_MALFORMED;
	buffer.lkey = get_unaligned_be32(datagram + TAVOR_AV_LKEY);
	if (mt_memfree(card))
		memcpy(vector, datagram, sizeof(vector));
	else if (mt_buffer_read(card, &buffer, get_unaligned_be64(datagram + TAVOR_AV), vector,
				sizeof(vector)))
		return SHCA_WQE_BAD_AH;
	if (get_unaligned_be32(vector + MT_PATH_PORT) != (MT_PORT << 24 | buffer.pd))
		return SHCA_WQE_BAD_AH;

	mt_path_decode(card, vector, &wqe->ud.path);
	wqe->ud.qpn = get_unaligned_be32(datagram + DATAGRAM_QPN);
	wqe->ud.qkey = get_unaligned_be32(datagram + DATAGRAM_QKEY);
	return SHCA_OK;
}

static u16 pkey_index(const struct mt_card *card, u16 pkey)
{
	u16 index = 0;

	while (index < SHCA_PKEYS && card->port.pkeys[index] != pkey)
		index++;
	return index;
}

/* The engine builds a packet's headers, so those that the driver built are taken apart again. */
static enum shca_counter parse_headers(const struct mt_card *card, const u8 *packet, u32 size,
				       struct shca_send_wqe *wqe)
{
	const u8 *grh = packet + SHCA_LRH_BYTES;
	struct shca_origin origin;
	struct shca_packet pkt;
	struct shca_lrh lrh;
	u32 link_bytes;

	if (shca_link_parse(&lrh, packet, size + SHCA_ICRC_BYTES))
		return SHCA_WQE_MALFORMED;
	link_bytes = shca_link_header_bytes(lrh.global);
	if (shca_packet_parse(&pkt, packet + link_bytes, size - link_bytes) ||
	    pkt.opcode != (SHCA_UD | SHCA_OP_SEND_ONLY))
		return SHCA_WQE_MALFORMED;

	shca_link_origin(&origin, &lrh, packet);
	wqe->ud.path = (struct shca_path){
		.dlid = lrh.dlid,
		.path_bits = lrh.slid,
		.sl = lrh.sl,
		.global = lrh.global,
		.sgid = origin.sgid,
		.dgid = origin.dgid,
		.traffic_class = get_unaligned_be32(grh) >> 20,
		.flow_label = get_unaligned_be32(grh) & MT_FLOW_LABEL,
		.hop_limit = grh[7],
	};
	wqe->ud.qpn = pkt.dest_qpn;
	wqe->ud.qkey = pkt.qkey;
	wqe->ud.pkey_index = pkey_index(card, pkt.pkey);
	if (pkt.solicited)
		wqe->flags |= SHCA_SEND_SOLICITED;
	return SHCA_OK;
}

/* On QP0 and QP1 the first entry names the headers of a MAD, and the last stands for its ICRC. */
static enum shca_counter read_headers(struct mt_card *card, const struct mt_qp *qp,
				      struct reader *reader, struct shca_send_wqe *wqe)
{
	u8 packet[MOST_HEADERS + SHCA_MAD_BYTES + SHCA_ICRC_BYTES] = {};
	struct mt_buffer buffer = qp->sq.buffer;
	enum shca_counter cause;
	struct shca_sge headers;

	if (reader->units < 2)
		return SHCA_WQE_MALFORMED;
	headers = mt_data_entry(take(reader, 1));
	reader->units--;
	if (headers.length > MOST_HEADERS)
		return SHCA_WQE_MALFORMED;
	buffer.lkey = headers.lkey;
	cause = mt_buffer_read(card, &buffer, headers.addr, packet, headers.length);
	cause = cause ?: parse_headers(card, packet, headers.length + SHCA_MAD_BYTES, wqe);
	/* QP0 is in no partition. */
	if (!cause && qp->hca.qpn && wqe->ud.pkey_index == SHCA_PKEYS)
		return SHCA_WQE_BAD_AH;
	return cause;
}

/* The data is all inline, or all named by entries. */
static enum shca_counter read_data(struct reader *reader, struct shca_send_wqe *wqe)
{
	while (reader->units) {
		struct shca_sge entry = mt_data_entry(reader->bytes);
		bool is_inline = entry.length & MT_DATA_INLINE;
		u32 length = entry.length & ~MT_DATA_INLINE;
		const u8 *bytes =
			take(reader,
			     is_inline ? DIV_ROUND_UP(INLINE_HEADER + length, MT_UNIT_BYTES) : 1);

		if (!bytes || (is_inline ? wqe->num_sge : wqe->flags & SHCA_SEND_INLINE))
			return SHCA_WQE_MALFORMED;
		if (is_inline) {
			wqe->flags |= SHCA_SEND_INLINE;
			memcpy(wqe->data + wqe->length, bytes + INLINE_HEADER, length);
		} else {
			wqe->sge[wqe->num_sge++] = entry;
		}
		wqe->length += length;
	}
	return SHCA_OK;
}

static enum shca_counter decode(struct mt_card *card, const struct mt_qp *qp,
				const struct mt_link *link, struct shca_send_wqe *wqe)
{
	const struct operation *operation = find_operation(link->opcode);
	u8 bytes[MT_MAX_WQE_BYTES];
	enum shca_counter cause = mt_work_queue_fetch(card, &qp->sq, link, bytes);
	struct reader reader = { bytes + MT_UNIT_BYTES, link->units - 1U };
	u32 flags;

	if (cause || !operation)
		return cause ?: SHCA_WQE_BAD_OPCODE;
	flags = get_unaligned_be32(bytes + MT_WQE_FLAGS);
	wqe->opcode = operation->theirs;
	wqe->immediate = get_unaligned_be32(bytes + MT_WQE_IMMEDIATE);
	wqe->flags = (link->fence ? SHCA_SEND_FENCE : 0) |
		     (flags & MT_WQE_SIGNALED ? SHCA_SEND_SIGNALED : 0) |
		     (flags & MT_WQE_SOLICITED ? SHCA_SEND_SOLICITED : 0);

	if (qp->hca.service != SHCA_UD)
		cause = read_operands(&reader, operation->operand_units, wqe);
	else if (qp->hca.qpn > 1)
		cause = read_address(card, qp, &reader, wqe);
	else
		cause = read_headers(card, qp, &reader, wqe);
	return cause ?: read_data(&reader, wqe);
}

bool shca_host_send_read(struct shca_qp *qp, u32 index, struct shca_send_wqe *wqe)
{
	const struct mt_qp *own = mt_qp_of(qp);
	u32 ahead = index - own->sq.done;
	const struct mt_link *link;

	if (ahead >= own->sq.posted.count)
		return false;
	link = mt_fifo_at(&own->sq.posted, ahead);
	memset(wqe, 0, offsetof(struct shca_send_wqe, sge));
	wqe->id = link->address | (link->follows ? MT_ID_FOLLOWS : 0);
	wqe->fault = decode(mt_card_of(qp->port), own, link, wqe);
	return true;
}

void shca_host_send_retire(struct shca_qp *qp)
{
	mt_work_queue_take(&mt_qp_of(qp)->sq);
}

/* A Tavor is told the first WQE's address, and a mem-free card its number and how many follow. */
void mt_send_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low)
{
	struct mt_qp *qp = mt_table_find(card, MT_QPS, low >> 8);
	struct mt_link first = {
		.address = high & MT_NEXT_ADDRESS,
		.opcode = high & MT_NEXT_OPCODE,
		.fence = high & MT_DOORBELL_FENCE,
		.units = low & MT_NEXT_UNITS,
	};
	u32 count = 0;

	if (!qp || qp->sq.uar != uar)
		return;
	if (mt_memfree(card)) {
		first.address = qp->sq.start + (high >> 8 & (qp->sq.size - 1)) * qp->sq.stride;
		count = high >> 24 ?: MT_DOORBELL_MOST;
	}
	if (mt_work_queue_post(card, &qp->sq, first, count))
		mt_qp_wake(qp);
	else
		mt_qp_doom(qp, SHCA_WQE_MALFORMED);
}
