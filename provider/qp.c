// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying queue pairs. */
#include "provider/qp.h"

#include "provider/cq.h"
#include "provider/pd.h"

DECLARE_DRV_CMD(shca_create_qp, IB_USER_VERBS_EX_CMD_CREATE_QP, empty, rxe_create_qp_resp);

#define ON(type)  (1U << IBV_QPT_##type)
#define RELIABLE  (ON(RC) | ON(XRC_SEND))
#define CONNECTED (RELIABLE | ON(UC))

static const struct operation {
	enum ibv_wr_opcode opcode;
	enum ibv_qp_create_send_ops_flags send_op;
	uint32_t qp_types;
} operations[] = {
	{ IBV_WR_SEND, IBV_QP_EX_WITH_SEND, CONNECTED | ON(UD) },
	{ IBV_WR_SEND_WITH_IMM, IBV_QP_EX_WITH_SEND_WITH_IMM, CONNECTED | ON(UD) },
	{ IBV_WR_SEND_WITH_INV, IBV_QP_EX_WITH_SEND_WITH_INV, RELIABLE },
	{ IBV_WR_RDMA_WRITE, IBV_QP_EX_WITH_RDMA_WRITE, CONNECTED },
	{ IBV_WR_RDMA_WRITE_WITH_IMM, IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM, CONNECTED },
	{ IBV_WR_RDMA_READ, IBV_QP_EX_WITH_RDMA_READ, RELIABLE },
	{ IBV_WR_ATOMIC_CMP_AND_SWP, IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP, RELIABLE },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD, RELIABLE },
	{ IBV_WR_ATOMIC_WRITE, IBV_QP_EX_WITH_ATOMIC_WRITE, RELIABLE },
	{ IBV_WR_LOCAL_INV, IBV_QP_EX_WITH_LOCAL_INV, CONNECTED },
	{ IBV_WR_BIND_MW, IBV_QP_EX_WITH_BIND_MW, CONNECTED },
};

/* Returns the send_ops_flags of a type of QP, and gives the same set as opcodes. */
static uint64_t operations_of(enum ibv_qp_type type, uint32_t *opcodes)
{
	uint64_t send_ops = 0;

	*opcodes = 0;
	for (size_t i = 0; i < sizeof(operations) / sizeof(*operations); i++) {
		if (type <= IBV_QPT_XRC_RECV && (operations[i].qp_types & (1U << type))) {
			*opcodes |= 1U << operations[i].opcode;
			send_ops |= operations[i].send_op;
		}
	}
	return send_ops;
}

/* FLUSH has no form for ibv_post_send(), and it needs both a recent verbs.h and a recent kernel. */
static uint64_t flush_operation(struct ibv_context *context, const struct ibv_qp_init_attr_ex *init)
{
#ifdef SHCA_HAVE_FLUSH
	struct ibv_device_attr_ex device;

	if ((init->qp_type == IBV_QPT_RC || init->qp_type == IBV_QPT_XRC_SEND) &&
	    (init->send_ops_flags & IBV_QP_EX_WITH_FLUSH) &&
	    !ibv_query_device_ex(context, NULL, &device) &&
	    (device.device_cap_flags_ex & IB_UVERBS_DEVICE_FLUSH_GLOBAL))
		return IBV_QP_EX_WITH_FLUSH;
#else
	(void)context;
	(void)init;
#endif
	return 0;
}

static void unmap_rings(struct shca_qp *qp)
{
	shca_ring_unmap(&qp->sq);
	shca_ring_unmap(&qp->rq.ring);
}

static int map_rings(struct shca_qp *qp, const struct rxe_create_qp_resp *places)
{
	struct ibv_context *context = qp->vqp.qp.context;
	int err = 0;

	unmap_rings(qp);
	if (places->sq_mi.size)
		err = shca_ring_map(&qp->sq, context, &places->sq_mi);
	if (!err && places->rq_mi.size)
		err = shca_ring_map(&qp->rq.ring, context, &places->rq_mi);
	if (err)
		unmap_rings(qp);
	return err;
}

static struct ibv_qp *shca_create_qp_ex(struct ibv_context *context,
					struct ibv_qp_init_attr_ex *init)
{
	bool batches = init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	struct shca_qp *qp = calloc(1, sizeof(*qp));
	struct shca_create_qp_resp answer = {};
	struct shca_create_qp command = {};
	uint64_t send_ops;
	int err;

	if (!qp)
		return NULL;
	send_ops = operations_of(init->qp_type, &qp->opcodes);
	if (!check_comp_mask(init->comp_mask, IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD |
						      IBV_QP_INIT_ATTR_CREATE_FLAGS |
						      IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    (batches &&
	     !check_comp_mask(init->send_ops_flags, send_ops | flush_operation(context, init))))
		return shca_fail(qp, EOPNOTSUPP);

	err = ibv_cmd_create_qp_ex2(context, &qp->vqp, init, &command.ibv_cmd, sizeof(command),
				    &answer.ibv_resp, sizeof(answer));
	if (err)
		return shca_fail(qp, err);
	err = map_rings(qp, &answer.drv_payload);
	if (err) {
		ibv_cmd_destroy_qp(&qp->vqp.qp);
		return shca_fail(qp, err);
	}

	qp->max_send_sge = init->cap.max_send_sge;
	qp->max_inline = init->cap.max_inline_data;
	qp->rq.max_sge = init->cap.max_recv_sge;
	qp->sq.lock.one_thread =
		shca_pd_has_one_thread(init->comp_mask & IBV_QP_INIT_ATTR_PD ? init->pd : NULL);
	qp->rq.ring.lock.one_thread = qp->sq.lock.one_thread;
	if (batches)
		shca_batch_enable(qp);
	return &qp->vqp.qp;
}

static struct ibv_qp *shca_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct ibv_qp_init_attr_ex extended = { .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = pd };
	struct ibv_qp *qp;

	/* The extended attributes begin with the plain ones. */
	memcpy(&extended, init, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	qp = shca_create_qp_ex(pd->context, &extended);
	if (qp)
		init->cap = extended.cap;
	return qp;
}

static struct ibv_qp *shca_open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr)
{
	struct shca_qp *qp = calloc(1, sizeof(*qp));
	struct ib_uverbs_create_qp_resp answer;
	struct ibv_open_qp command;
	int err;

	if (!qp)
		return NULL;
	err = ibv_cmd_open_qp(context, &qp->vqp, sizeof(qp->vqp), attr, &command, sizeof(command),
			      &answer, sizeof(answer));
	if (err)
		return shca_fail(qp, err);
	unmap_rings(qp);
	return &qp->vqp.qp;
}

/* An XRC receiver's completions belong to its SRQs. */
static void forget_completions(const struct ibv_qp *ibqp)
{
	if (ibqp->qp_type == IBV_QPT_XRC_RECV)
		return;
	shca_cq_forget(ibqp->send_cq, ibqp->qp_num);
	if (ibqp->qp_type != IBV_QPT_XRC_SEND && ibqp->recv_cq != ibqp->send_cq)
		shca_cq_forget(ibqp->recv_cq, ibqp->qp_num);
}

/* Even in Reset the device leaves the provider's indices alone, and catches up with them. */
static int shca_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_modify_qp command = {};
	int err = ibv_cmd_modify_qp(ibqp, attr, mask, &command, sizeof(command));

	if (!err && (mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_RESET)
		forget_completions(ibqp);
	return err;
}

static int shca_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
			 struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp command;

	return ibv_cmd_query_qp(ibqp, attr, mask, init, &command, sizeof(command));
}

static int shca_destroy_qp(struct ibv_qp *ibqp)
{
	struct shca_qp *qp = to_shca_qp(ibqp);
	int err = ibv_cmd_destroy_qp(ibqp);

	if (!err) {
		forget_completions(ibqp);
		unmap_rings(qp);
	}
	return shca_free_unless(err, qp);
}

const struct verbs_context_ops shca_qp_ops = {
	.create_qp = shca_create_qp,
	.create_qp_ex = shca_create_qp_ex,
	.open_qp = shca_open_qp,
	.modify_qp = shca_modify_qp,
	.query_qp = shca_query_qp,
	.destroy_qp = shca_destroy_qp,
	.attach_mcast = ibv_cmd_attach_mcast,
	.detach_mcast = ibv_cmd_detach_mcast,
};
