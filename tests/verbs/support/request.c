// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "request.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "extended.h"

static const struct {
	enum ibv_wc_opcode sent;
	/* Zero if the opcode consumes no receive. */
	enum ibv_wc_opcode received;
	unsigned int flags;
} completions[] = {
	[IBV_WR_SEND] = { IBV_WC_SEND, IBV_WC_RECV, 0 },
	[IBV_WR_SEND_WITH_IMM] = { IBV_WC_SEND, IBV_WC_RECV, IBV_WC_WITH_IMM },
	[IBV_WR_SEND_WITH_INV] = { IBV_WC_SEND, IBV_WC_RECV, IBV_WC_WITH_INV },
	[IBV_WR_RDMA_WRITE] = { .sent = IBV_WC_RDMA_WRITE },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { IBV_WC_RDMA_WRITE, IBV_WC_RECV_RDMA_WITH_IMM,
					 IBV_WC_WITH_IMM },
	[IBV_WR_RDMA_READ] = { .sent = IBV_WC_RDMA_READ },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { .sent = IBV_WC_COMP_SWAP },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { .sent = IBV_WC_FETCH_ADD },
	[IBV_WR_ATOMIC_WRITE] = { .sent = IBV_WC_ATOMIC_WRITE },
	[IBV_WR_LOCAL_INV] = { .sent = IBV_WC_LOCAL_INV },
	[IBV_WR_BIND_MW] = { .sent = IBV_WC_BIND_MW },
};

static bool is_atomic(const struct request *r)
{
	return r->wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	       r->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static bool is_datagram(const struct request *r)
{
	return r->from->qp->qp_type == IBV_QPT_UD;
}

bool request_consumes_receive(const struct request *r)
{
	return completions[r->wr.opcode].received;
}

uint64_t address_of(const struct end *end, size_t offset)
{
	return (uintptr_t)end->buffer + offset;
}

uint64_t load_word(const struct end *end, size_t offset)
{
	uint64_t value;

	memcpy(&value, end->buffer + offset, sizeof(value));
	return value;
}

void store_word(struct end *end, size_t offset, uint64_t value)
{
	memcpy(end->buffer + offset, &value, sizeof(value));
	memcpy(end->model + offset, &value, sizeof(value));
}

void request_set_target(struct request *r, uint64_t address, uint32_t rkey)
{
	if (is_atomic(r)) {
		r->wr.wr.atomic.remote_addr = address;
		r->wr.wr.atomic.rkey = rkey;
	} else {
		r->wr.wr.rdma.remote_addr = address;
		r->wr.wr.rdma.rkey = rkey;
	}
}

struct request request(struct end *from, enum ibv_wr_opcode opcode, size_t offset, uint32_t length)
{
	const struct end *to = from->peer;
	struct request r = {
		.from = from,
		.wr.wr_id = offset,
		.wr.opcode = opcode,
		.wr.send_flags = IBV_SEND_SIGNALED,
		.wr.qp_type.xrc.remote_srqn = to->srqn,
		.wr.num_sge = length ? 1 : 0,
		.local[0] = { address_of(from, offset), length, from->mr->lkey },
		.remote[0] = { address_of(to, offset), length, to->mr->lkey },
		.remote_count = length ? 1 : 0,
		.length = length,
	};

	if (opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		r.wr.imm_data = htobe32(0xa1b2c3d4 ^ offset ^ length);
	if (is_datagram(&r)) {
		r.wr.wr.ud.ah = from->ah;
		r.wr.wr.ud.remote_qpn = to->qp->qp_num;
		r.wr.wr.ud.remote_qkey = QKEY;
	} else {
		request_set_target(&r, address_of(to, offset), to->mr->rkey);
	}
	if (is_atomic(&r))
		r.wr.wr.atomic.compare_add = 1;
	return r;
}

void post_receive(const struct request *r)
{
	const struct end *to = r->from->peer;
	struct ibv_sge list[MAX_SGE + 1] = { { (uintptr_t)to->grh, GRH_SIZE, to->mr->lkey } };
	struct ibv_recv_wr wr = { .wr_id = r->wr.wr_id, .sg_list = list };
	struct ibv_recv_wr *bad;

	if (!request_consumes_receive(r))
		return;
	wr.num_sge = is_datagram(r) ? 1 : 0;
	if (r->wr.opcode != IBV_WR_RDMA_WRITE_WITH_IMM)
		for (int i = 0; i < r->remote_count; i++)
			list[wr.num_sge++] = r->remote[i];
	if (to->qp->srq)
		assert_ok(ibv_post_srq_recv(to->qp->srq, &wr, &bad));
	else
		assert_ok(ibv_post_recv(to->qp, &wr, &bad));
}

static int post_chain(const struct end *from, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	if (from->init.send_ops_flags)
		return extended_post_send(from->qp, wr);
	return ibv_post_send(from->qp, wr, bad);
}

int try_post_send(struct request *r)
{
	struct ibv_send_wr *bad;

	r->wr.sg_list = r->local;
	return post_chain(r->from, &r->wr, &bad);
}

int try_post_sends(struct request *list, size_t count, size_t *bad)
{
	struct ibv_send_wr *bad_wr = NULL;
	int error;

	for (size_t i = 0; i < count; i++) {
		list[i].wr.sg_list = list[i].local;
		list[i].wr.next = i + 1 < count ? &list[i + 1].wr : NULL;
	}
	error = post_chain(list->from, &list->wr, &bad_wr);
	for (size_t i = 0; i < count; i++) {
		list[i].wr.next = NULL;
		if (bad && bad_wr == &list[i].wr)
			*bad = i;
	}
	return error;
}

void post_send(struct request *r)
{
	assert_ok(try_post_send(r));
}

void post(struct request *r)
{
	post_receive(r);
	post_send(r);
}

static uint8_t *model_of(const struct end *end, uint64_t address)
{
	return end->model + (address - address_of(end, 0));
}

static void model_copy(const struct end *to, const struct ibv_sge *scatter, const struct end *from,
		       const struct ibv_sge *gather, uint32_t length)
{
	uint32_t written = 0, read = 0;

	while (length) {
		uint32_t step = MIN(scatter->length - written, gather->length - read);

		memcpy(model_of(to, scatter->addr + written), model_of(from, gather->addr + read),
		       step);
		length -= step;
		written += step;
		read += step;
		if (written == scatter->length) {
			scatter++;
			written = 0;
		}
		if (read == gather->length) {
			gather++;
			read = 0;
		}
	}
}

static void model_atomic(const struct request *r)
{
	uint8_t *target = model_of(r->from->peer, r->remote[0].addr);
	uint64_t value;

	memcpy(&value, target, sizeof(value));
	if (r->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		value += r->wr.wr.atomic.compare_add;
	else if (value == r->wr.wr.atomic.compare_add)
		value = r->wr.wr.atomic.swap;
	memcpy(target, &value, sizeof(value));
}

static bool fetches(const struct request *r)
{
	return r->wr.opcode == IBV_WR_RDMA_READ || is_atomic(r);
}

void model_request(const struct request *r)
{
	const struct end *peer = r->from->peer;

	if (fetches(r))
		model_copy(r->from, r->local, peer, r->remote, r->length);
	else
		model_copy(peer, r->remote, r->from, r->local, r->length);
	if (is_atomic(r))
		model_atomic(r);
}

void expect_send_status(const struct request *r, enum ibv_wc_status status)
{
	struct ibv_wc wc = expect_completion(r->from->send_cq, r->wr.wr_id, status);

	assert_int_equal(wc.qp_num, r->from->qp->qp_num);
}

void expect_recv_status(const struct request *r, enum ibv_wc_status status)
{
	const struct end *to = r->from->peer;
	struct ibv_wc wc = expect_completion(to->recv_cq, r->wr.wr_id, status);

	assert_int_equal(wc.qp_num, to->qp->qp_num);
}

struct ibv_wc expect_sent(const struct request *r)
{
	struct ibv_wc wc = expect_completion(r->from->send_cq, r->wr.wr_id, IBV_WC_SUCCESS);

	assert_int_equal(wc.opcode, completions[r->wr.opcode].sent);
	assert_int_equal(wc.qp_num, r->from->qp->qp_num);
	if (fetches(r))
		assert_int_equal(wc.byte_len, r->length);
	return wc;
}

struct ibv_wc expect_received(const struct request *r)
{
	const struct end *to = r->from->peer;
	unsigned int flags = completions[r->wr.opcode].flags;
	struct ibv_wc wc = expect_completion(to->recv_cq, r->wr.wr_id, IBV_WC_SUCCESS);

	assert_int_equal(wc.opcode, completions[r->wr.opcode].received);
	assert_int_equal(wc.qp_num, to->qp->qp_num);
	assert_int_equal(wc.byte_len, r->length + (is_datagram(r) ? GRH_SIZE : 0));
	assert_int_equal(wc.wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV), flags);
	/* An invalidated R_Key takes the place of the immediate data. */
	if (flags)
		assert_int_equal(wc.imm_data, r->wr.imm_data);
	if (is_datagram(r))
		assert_int_equal(wc.src_qp, r->from->qp->qp_num);
	return wc;
}

void expect_as_modelled(const struct end *end)
{
	if (!memcmp(end->buffer, end->model, BUFFER_SIZE))
		return;
	for (size_t i = 0; i < BUFFER_SIZE; i++)
		if (end->buffer[i] != end->model[i])
			fail_case("byte %#zx is %#x, wanted %#x", i, end->buffer[i], end->model[i]);
}

void complete(const struct request *r)
{
	if (r->wr.send_flags & IBV_SEND_SIGNALED || r->from->init.sq_sig_all)
		expect_sent(r);
	if (request_consumes_receive(r))
		expect_received(r);
	model_request(r);
}

void verify(struct end *end)
{
	/* Only a later message shows that an unacknowledged WRITE has landed. */
	if (end->qp->qp_type == IBV_QPT_UC) {
		struct request marker = request(end, IBV_WR_SEND, 0, 0);

		post(&marker);
		complete(&marker);
	}
	expect_as_modelled(end);
	expect_as_modelled(end->peer);
}

void run(struct request *r)
{
	post(r);
	complete(r);
	verify(r->from);
}

/* Renews the source first: an earlier transfer may have made both ends equal. */
void transfer(struct end *from, enum ibv_wr_opcode opcode, size_t offset, uint32_t length)
{
	struct request r = request(from, opcode, offset, length);
	struct end *source = fetches(&r) ? from->peer : from;
	size_t start = offset - offset % sizeof(uint32_t);
	size_t size = roundup(offset + length, sizeof(uint32_t)) - start;

	fill_random(source->buffer + start, size);
	memcpy(source->model + start, source->buffer + start, size);
	run(&r);
}
