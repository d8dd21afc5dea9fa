// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building and posting WQEs, and polling for their completions. */
#include "driver.h"
#include "hca/wire/link.h"

static u8 *add_units(struct request *request, u32 units)
{
	request->units += units;
	return request->bytes + (size_t)(request->units - units) * MT_UNIT_BYTES;
}

static void add_entry(struct request *request, u32 region, u64 address, u32 length)
{
	u8 *entry = add_units(request, 1);

	put_unaligned_be32(length, entry);
	put_unaligned_be32(key_of(region), entry + 4);
	put_unaligned_be64(address, entry + 8);
}

static void add_headers(struct request *request, enum qp qp)
{
	const struct shca_lrh lrh = { .dlid = LID };
	const struct shca_packet pkt = {
		.opcode = SHCA_UD | SHCA_OP_SEND_ONLY,
		.traits = shca_opcode_traits(SHCA_UD | SHCA_OP_SEND_ONLY),
		.pkey = 0xffff,
		.dest_qpn = qp,
		.length = SHCA_MAD_BYTES,
	};
	u8 *end = shca_packet_build(&pkt, shca_link_build(at(HEADERS), &lrh, NULL,
							  shca_packet_size(&pkt)));

	add_entry(request, BUS_REGION, HEADERS, end - at(HEADERS));
}

static void add_address(struct request *request)
{
	u8 *datagram = add_units(request, 3);
	u8 *vector = driver.memfree ? datagram : at(HEADERS);

	memset(vector, 0, MT_PATH_BYTES);
	put_unaligned_be32(1 << 24 | PD, vector + MT_PATH_PORT);
	put_unaligned_be16(LID, vector + MT_PATH_DLID);
	if (!driver.memfree) {
		put_unaligned_be32(key_of(BUS_REGION), datagram + 4);
		put_unaligned_be64(HEADERS, datagram + 8);
	}
	put_unaligned_be32(FIRST_QPN + UD, datagram + MT_PATH_BYTES);
}

struct request send_request(enum qp qp, enum mt_send_opcode opcode, u32 length)
{
	struct request request = { .opcode = opcode, .units = 1 };

	if (qp <= QP1) {
		add_headers(&request, qp);
	} else if (qp == UD) {
		add_address(&request);
	} else if (opcode != MT_SEND && opcode != MT_SEND_IMMEDIATE) {
		u8 *operands = add_units(&request, opcode >= MT_COMPARE_SWAP ? 2 : 1);

		put_unaligned_be64(TARGET, operands);
		put_unaligned_be32(key_of(DATA_REGION), operands + 8);
	}
	add_entry(&request, DATA_REGION, SOURCE, length);
	if (qp <= QP1)
		put_unaligned_be32(MT_DATA_INLINE | SHCA_ICRC_BYTES, add_units(&request, 1));
	return request;
}

struct request receive_request(u32 length)
{
	struct request request = { .units = 1 };

	add_entry(&request, DATA_REGION, TARGET, length);
	put_unaligned_be32(MT_LKEY_END, request.bytes + (size_t)2 * MT_UNIT_BYTES + 4);
	return request;
}

void post_send(enum qp qp, const struct request *request)
{
	u32 count = driver.sends[qp]++;
	u32 address = QUEUES + qp * MT_PAGE_BYTES + MT_PAGE_BYTES / 2 +
		      count % QUEUE_DEPTH * MT_MAX_WQE_BYTES;

	memcpy(at(address), request->bytes, sizeof(request->bytes));
	driver_ring(UAR, MT_DOORBELL_SEND,
		    (driver.memfree ? 1U << 24 | (count & 0xffff) << 8 : address) | request->opcode,
		    (FIRST_QPN + qp) << 8 | request->units);
}

static void set_record(size_t index, u32 counter)
{
	put_unaligned_be32(counter, at(RECORDS + index * sizeof(u64)));
}

void post_receive(enum qp qp, const struct request *request)
{
	u32 offset = driver.receives[qp]++ % QUEUE_DEPTH * RECEIVE_STRIDE;
	u32 address = (qp == RC_WITH_SRQ ? DATA : QUEUES + qp * MT_PAGE_BYTES) + offset;

	memcpy(at(address), request->bytes, RECEIVE_STRIDE);
	put_unaligned_be32(driver.receives[qp] % QUEUE_DEPTH * RECEIVE_STRIDE, at(address));
	if (driver.memfree)
		set_record(qp, driver.receives[qp]);
	else if (qp == RC_WITH_SRQ)
		driver_ring(UAR, MT_DOORBELL_RECEIVE, offset, SRQN << 8 | 1);
	else
		driver_ring(UAR, MT_DOORBELL_RECEIVE, address | request->units,
			    (FIRST_QPN + qp) << 8 | 1);
}

bool poll_completion(u8 *cqe)
{
	u8 *entry = at(CQ_RING + driver.polled % RING_ENTRIES * MT_ENTRY_BYTES);

	if (entry[MT_ENTRY_OWNER] & MT_OWNED_BY_CARD)
		return false;
	memcpy(cqe, entry, MT_ENTRY_BYTES);
	entry[MT_ENTRY_OWNER] = MT_OWNED_BY_CARD;
	set_record(CQ_RECORD, ++driver.polled);
	if (!driver.memfree)
		driver_ring(UAR, MT_DOORBELL_CQ, 1 << 24 | CQN, 0);
	return true;
}
