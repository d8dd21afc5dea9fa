// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions in device memory and in dma-bufs. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "../support/memory.h"
#include "cases.h"

#define OFFSET 4000
#define LENGTH 10000

static struct ibv_mr *register_dm(const struct end *end, struct ibv_dm *dm)
{
	return own(OBJECT_MR,
		   ibv_reg_dm_mr(end->pd, dm, OFFSET, LENGTH, FULL_ACCESS | IBV_ACCESS_ZERO_BASED));
}

static struct request request_to(struct pair *p, enum ibv_wr_opcode opcode, const struct ibv_mr *mr,
				 uint32_t length)
{
	struct request r = request(&p->a, opcode, 0, length);

	request_set_target(&r, 0, mr->rkey);
	return r;
}

static void device_memory_starts_zeroed_and_is_shared_with_the_wire(struct pair *p)
{
	struct ibv_dm *dm = end_alloc_dm(&p->b, BUFFER_SIZE);
	struct ibv_mr *mr = register_dm(&p->b, dm);
	struct request r;

	pair_connect(p, IBV_QPT_RC);
	r = request_to(p, IBV_WR_RDMA_WRITE, mr, LENGTH);
	post(&r);
	expect_sent(&r);
	assert_ok(ibv_memcpy_from_dm(p->b.buffer, dm, 0, BUFFER_SIZE));
	memset(p->b.model, 0, BUFFER_SIZE);
	memcpy(p->b.model + OFFSET, p->a.buffer, LENGTH);
	expect_as_modelled(&p->b);

	fill_random(p->a.model, LENGTH);
	assert_ok(ibv_memcpy_to_dm(dm, OFFSET, p->a.model, LENGTH));
	r = request_to(p, IBV_WR_RDMA_READ, mr, LENGTH);
	post(&r);
	expect_sent(&r);
	expect_as_modelled(&p->a);
}

static void device_memory_keeps_its_bounds_and_outlasts_its_regions(struct pair *p)
{
	struct ibv_dm *dm = end_alloc_dm(&p->b, OFFSET + LENGTH);
	struct ibv_mr *mr = register_dm(&p->b, dm);
	struct request r;

	assert_int_equal(ibv_memcpy_to_dm(dm, OFFSET + 4, p->b.buffer, LENGTH), EFAULT);
	assert_null(ibv_reg_dm_mr(p->b.pd, dm, OFFSET + 4, LENGTH, IBV_ACCESS_ZERO_BASED));
	assert_int_equal(destroy(dm), EBUSY);
	assert_int_not_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0), 0);
	pair_connect(p, IBV_QPT_RC);
	r = request_to(p, IBV_WR_RDMA_WRITE, mr, LENGTH + 1);
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
}

static void dmabuf_carries_data_after_its_file_is_closed(struct pair *p)
{
	close(end_move_to_dmabuf(&p->a));
	close(end_move_to_dmabuf(&p->b));
	pair_connect(p, IBV_QPT_RC);
	transfer(&p->a, IBV_WR_SEND, 1, BUFFER_SIZE - 1);
	transfer(&p->a, IBV_WR_RDMA_WRITE, OFFSET, LENGTH);
	transfer(&p->a, IBV_WR_RDMA_READ, 0, BUFFER_SIZE);
	transfer(&p->a, IBV_WR_ATOMIC_FETCH_AND_ADD, OFFSET, 8);
}

static void dmabuf_region_lies_within_the_buffer(struct pair *p)
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ;
	int dmabuf = end_move_to_dmabuf(&p->b);
	struct request r;

	assert_null(ibv_reg_dmabuf_mr(p->b.pd, 1, BUFFER_SIZE, 1, dmabuf, access));
	assert_null(ibv_reg_dmabuf_mr(p->b.pd, -4096ULL, 8192, 0, dmabuf, access));
	assert_null(ibv_reg_dmabuf_mr(p->b.pd, 0, 8, 0, STDERR_FILENO, access));
	p->b.mr = own(OBJECT_MR, ibv_reg_dmabuf_mr(p->b.pd, OFFSET, LENGTH,
						   address_of(&p->b, OFFSET), dmabuf, access));
	close(dmabuf);
	pair_connect(p, IBV_QPT_RC);
	transfer(&p->a, IBV_WR_RDMA_READ, OFFSET, LENGTH);
	r = request(&p->a, IBV_WR_RDMA_READ, OFFSET, LENGTH + 1);
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
}

const struct verbs_case foreign_memory_cases[] = {
	CASE(device_memory_starts_zeroed_and_is_shared_with_the_wire),
	CASE(device_memory_keeps_its_bounds_and_outlasts_its_regions),
	CASE(dmabuf_carries_data_after_its_file_is_closed),
	CASE(dmabuf_region_lies_within_the_buffer),
	{},
};
