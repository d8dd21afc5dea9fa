// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "xrc.h"

#include <fcntl.h>

struct ibv_xrcd *xrc_open_domain(struct ibv_context *context, int file)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = file,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(context, &init);
}

struct ibv_qp *xrc_create_receiver(struct ibv_xrcd *domain)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = domain,
	};

	return ibv_create_qp_ex(domain->context, &init);
}

struct ibv_srq *xrc_create_srq(const struct end *end, struct ibv_xrcd *domain)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = QUEUE_DEPTH, .max_sge = 2 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->pd,
		.xrcd = domain,
		.cq = end->recv_cq,
	};

	return ibv_create_srq_ex(end->context, &init);
}
