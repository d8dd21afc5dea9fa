// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parent and thread domains, and objects that a second context imports. */
#include <errno.h>
#include <unistd.h>

#include "cases.h"

static void parent_domain_stands_for_its_pd_and_holds_its_parts(struct pair *p)
{
	struct ibv_parent_domain_init_attr attr = {};
	struct ibv_td_init_attr thread = {};

	port_need_own_provider(p->a.port);
	attr.pd = own(OBJECT_PD, ibv_alloc_pd(p->a.context));
	attr.td = own(OBJECT_TD, ibv_alloc_td(p->a.context, &thread));
	p->a.pd = own(OBJECT_PD, ibv_alloc_parent_domain(p->a.context, &attr));
	assert_int_equal(destroy(attr.pd), EBUSY);
	assert_int_equal(destroy(attr.td), EBUSY);

	p->a.mr = own(OBJECT_MR, ibv_reg_mr(attr.pd, p->a.buffer, BUFFER_SIZE, FULL_ACCESS));
	pair_connect(p, IBV_QPT_RC);
	transfer(&p->a, IBV_WR_SEND, 0, 5000);
	transfer(&p->b, IBV_WR_SEND, 0, 5000);
}

static void imported_pd_and_mr_serve_a_qp_of_the_second_context(struct pair *p)
{
	struct end *end = &p->b;

	port_need_own_provider(end->port);
	end->context = ibv_import_device(dup(end->context->cmd_fd));
	assert_non_null(end->context);
	end->pd = ibv_import_pd(end->context, end->pd->handle);
	assert_null(ibv_import_mr(end->pd, 0xffffff));
	end->mr = ibv_import_mr(end->pd, end->mr->handle);
	assert_non_null(end->mr);
	end->send_cq = own(OBJECT_CQ, ibv_create_cq(end->context, QUEUE_DEPTH, NULL, NULL, 0));
	end->recv_cq = end->send_cq;
	pair_connect(p, IBV_QPT_RC);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, 5000);
	transfer(end, IBV_WR_SEND, 0, 5000);

	assert_ok(destroy(end->qp));
	assert_ok(destroy(end->send_cq));
	ibv_unimport_mr(end->mr);
	ibv_unimport_pd(end->pd);
	assert_ok(ibv_close_device(end->context));
}

const struct verbs_case domain_cases[] = {
	CASE(parent_domain_stands_for_its_pd_and_holds_its_parts),
	CASE(imported_pd_and_mr_serve_a_qp_of_the_second_context),
	{},
};
