// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Calls each verb that a fault rule can fail. One that fails is named, with its error, and called
 * once more, which must succeed. With "leave", everything is left for the kernel to destroy.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../verbs/support/port.h"

static bool failed(const char *verb, int error)
{
	if (error)
		printf("%s %s\n", verb, strerrorname_np(error));
	return error;
}

#define CALL(verb, call)                                      \
	do {                                                  \
		if (failed(verb, call) && (call))             \
			errx(EXIT_FAILURE, "%s again", verb); \
	} while (0)
#define MAKE(object, verb, call) CALL(verb, ((object) = (call)) ? 0 : errno)

int main(int argc, char **argv)
{
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct ibv_srq_init_attr srq_init = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_qp_init_attr qp_init = { .qp_type = IBV_QPT_UD, .cap.max_send_wr = 1 };
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = PORT_NUM };
	struct ibv_srq_attr limit = { .srq_limit = 1 };
	struct ibv_ah_attr path;
	static char memory[64];
	struct ibv_srq *srq;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	struct ibv_ah *ah;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct port port;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: every_verb " PORT_SYNTAX " [leave]");
	port_open(&port, argv[1]);
	path = port_path(&port, &port);

	MAKE(pd, "alloc_pd", ibv_alloc_pd(port.context));
	MAKE(mr, "reg_mr", ibv_reg_mr(pd, memory, sizeof(memory), 0));
	MAKE(mw, "alloc_mw", ibv_alloc_mw(pd, IBV_MW_TYPE_1));
	MAKE(ah, "create_ah", ibv_create_ah(pd, &path));
	MAKE(cq, "create_cq", ibv_create_cq(port.context, 4, NULL, NULL, 0));
	CALL("resize_cq", ibv_resize_cq(cq, 64));
	MAKE(srq, "create_srq", ibv_create_srq(pd, &srq_init));
	CALL("modify_srq", ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT));
	qp_init.send_cq = cq;
	qp_init.recv_cq = cq;
	MAKE(qp, "create_qp", ibv_create_qp(pd, &qp_init));
	CALL("modify_qp",
	     ibv_modify_qp(qp, &init,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
	CALL("attach_mcast", ibv_attach_mcast(qp, &group, 0));
	if (argc > 2)
		return EXIT_SUCCESS;

	CALL("detach_mcast", ibv_detach_mcast(qp, &group, 0));
	CALL("destroy_qp", ibv_destroy_qp(qp));
	CALL("destroy_srq", ibv_destroy_srq(srq));
	CALL("destroy_cq", ibv_destroy_cq(cq));
	CALL("destroy_ah", ibv_destroy_ah(ah));
	CALL("dealloc_mw", ibv_dealloc_mw(mw));
	CALL("dereg_mr", ibv_dereg_mr(mr));
	CALL("dealloc_pd", ibv_dealloc_pd(pd));
	return EXIT_SUCCESS;
}
