// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying queue pairs. */
#include "kmod/qp.h"

#include "kmod/cq.h"
#include "kmod/fault.h"
#include "kmod/spoil.h"
#include "netdev/cpu.h"

/* QPs 0 and 1 are special, and tools take the next few for vendors' special QPs. */
#define FIRST_QPN 16

static int service_of(const struct ib_qp_init_attr *init, bool user)
{
	if (init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	switch (init->qp_type) {
	case IB_QPT_XRC_INI:
		/* A kernel work request has no field for the SRQ. */
		return user ? SHCA_RC : -EOPNOTSUPP;
	case IB_QPT_XRC_TGT:
	case IB_QPT_RC:
		return SHCA_RC;
	case IB_QPT_UC:
		return SHCA_UC;
	case IB_QPT_UD:
		return SHCA_UD;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		return user || init->port_num != 1 ? -EINVAL : SHCA_UD;
	default:
		return -EOPNOTSUPP;
	}
}

static bool has_its_parts(const struct ib_qp_init_attr *init)
{
	if (init->qp_type == IB_QPT_XRC_TGT)
		return init->xrcd && !init->srq;
	return init->send_cq && (init->qp_type == IB_QPT_XRC_INI ? !init->srq : !!init->recv_cq);
}

/* Raises @cap to what the rings really hold. */
static int create_rings(struct shca_kqp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	struct rxe_create_qp_resp answer;
	u32 room;
	int err;

	if (cap->max_send_wr > SHCA_MAX_WR || cap->max_send_sge > SHCA_MAX_SGE ||
	    cap->max_inline_data > SHCA_MAX_INLINE)
		return -EINVAL;
	room = max_t(u32, max(cap->max_send_sge, 1U) * sizeof(struct rxe_sge),
		     cap->max_inline_data);
	qp->sq = shca_ring_create(shca_udata_context(udata), cap->max_send_wr,
				  sizeof(struct rxe_send_wqe) + room);
	if (IS_ERR(qp->sq))
		return PTR_ERR(qp->sq);
	cap->max_send_wr = qp->sq->mask;
	cap->max_send_sge = room / sizeof(struct rxe_sge);
	cap->max_inline_data = room;

	if (qp->hca.has_srq || qp->hca.xrc) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	} else {
		err = shca_rq_init(&qp->rq, qp->ibqp->pd, udata, cap->max_recv_wr,
				   cap->max_recv_sge);
		if (err)
			return err;
		cap->max_recv_wr = qp->rq.ring->mask;
	}
	qp->cap = *cap;

	answer.rq_mi = shca_ring_mminfo(qp->rq.ring);
	answer.sq_mi = shca_ring_mminfo(qp->sq);
	return shca_udata_answer(udata, &answer, sizeof(answer));
}

/* The engine's three copies of requests share one block, and are only as long as @cap allows. */
static int create_copies(struct shca_kqp *qp, struct ib_srq *srq)
{
	size_t send = offsetof(struct shca_send_wqe, data) + ALIGN(qp->cap.max_inline_data, 8);
	u32 entries = qp->xrcd ? SHCA_MAX_SGE : srq ? shca_srq_max_sge(srq) : qp->rq.max_sge;
	size_t receive = offsetof(struct shca_recv_wqe, sge) + entries * sizeof(struct shca_sge);

	qp->copies = kzalloc(2 * send + receive, GFP_KERNEL_ACCOUNT);
	if (!qp->copies)
		return -ENOMEM;
	qp->hca.req.oldest.wqe = qp->copies;
	qp->hca.req.sending.wqe = qp->copies + send;
	qp->hca.resp.wqe = qp->copies + 2 * send;
	return 0;
}

static int publish(struct shca_kqp *qp, enum ib_qp_type type)
{
	struct shca_dev *dev = qp->dev;
	int err;

	if (type == IB_QPT_SMI || type == IB_QPT_GSI) {
		qp->hca.qpn = type == IB_QPT_GSI;
		return xa_insert(&dev->qps, qp->hca.qpn, qp, GFP_KERNEL);
	}
	/* In rotation, so that a late packet does not find a new QP under an old number. */
	err = xa_alloc_cyclic(&dev->qps, &qp->hca.qpn, qp,
			      XA_LIMIT(FIRST_QPN, FIRST_QPN + SHCA_MAX_OBJECTS - 1), &dev->next_qpn,
			      GFP_KERNEL);
	return err < 0 ? -ENOMEM : 0;
}

static void free_queues(struct shca_kqp *qp)
{
	kfree(qp->copies);
	shca_ring_destroy(qp->sq);
	shca_ring_destroy(qp->rq.ring);
}

static int shca_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	const struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	int err, service = service_of(init, udata);
	struct shca_kqp *qp;

	if (service < 0)
		return service;
	if (!has_its_parts(init))
		return -EINVAL;
	if (shca_fault_fails(ibqp->device, SHCA_FAULT_CREATE_QP))
		return -ENOMEM;
	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp)
		return -ENOMEM;

	qp->ibqp = ibqp;
	qp->dev = to_shca_dev(ibqp->device);
	qp->hca.port = &qp->dev->port;
	qp->hca.pd = ibqp->pd;
	qp->hca.service = service;
	qp->hca.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->hca.has_srq = init->srq;
	if (init->qp_type == IB_QPT_XRC_INI) {
		qp->hca.xrc = SHCA_XRC_SENDER;
	} else if (init->qp_type == IB_QPT_XRC_TGT) {
		qp->hca.xrc = SHCA_XRC_RECEIVER;
		qp->hca.has_srq = true;
		qp->xrcd = init->xrcd;
		init->cap = (struct ib_qp_cap){};
	}
	spin_lock_init(&qp->post_lock);
	INIT_LIST_HEAD(&qp->held);
	shca_schedule_setup(qp);
	shca_doorbell_setup(qp);
	shca_events_setup(&qp->events, &event, &ibqp->event_handler, &ibqp->qp_context);

	err = create_rings(qp, &init->cap, udata) ?: create_copies(qp, init->srq);
	if (!err)
		err = publish(qp, init->qp_type);
	if (err) {
		free_queues(qp);
		kfree(qp);
		return err;
	}
	ibqp->qp_num = qp->hca.qpn;
	container_of(ibqp, struct shca_ibqp, ibqp)->qp = qp;
	return 0;
}

static void qp_free(struct rcu_head *rcu)
{
	struct shca_kqp *qp = container_of(rcu, struct shca_kqp, rcu);

	__skb_queue_purge(&qp->packets);
	kfree(qp);
}

/* The core has detached the QP from its multicast groups. */
static int shca_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct shca_kqp *qp = to_shca_kqp(ibqp);

	if (shca_fault_fails_destroy(ibqp->device, SHCA_FAULT_DESTROY_QP, udata))
		return -EIO;
	shca_doorbell_flush(qp);
	down_read(&qp->dev->qps_rwsem);
	xa_erase(&qp->dev->qps, qp->hca.qpn);
	up_read(&qp->dev->qps_rwsem);
	shca_qp_retire(qp);
	shca_events_stop(&qp->events);
	shca_spoil_forget(qp);

	if (!qp->sq->context && !qp->xrcd) {
		shca_cq_forget(ibqp->send_cq, ibqp);
		shca_cq_forget(ibqp->recv_cq, ibqp);
	}
	free_queues(qp);
	kfree(qp->hca.replies);
	call_rcu(&qp->rcu, qp_free);
	return 0;
}

void shca_qp_flush(struct shca_kqp *qp, enum shca_qp_state state)
{
	/* No more than the rings hold, however fast a process refills them. */
	qp->hca.budget = qp->cap.max_send_wr + qp->cap.max_recv_wr;
	qp->posted = shca_ring_posted(qp->sq);
	shca_cpu_lock();
	rcu_read_lock();
	shca_qp_set_state(&qp->hca, state);
	shca_qp_run(&qp->hca);
	shca_qp_put_xrc_srq(qp);
	rcu_read_unlock();
	shca_cpu_unlock();
}

/* A process polls without system calls, so only its CQs can tell it that the device is going. */
void shca_qps_fail_users(struct shca_dev *dev)
{
	struct shca_kqp *qp;
	unsigned long qpn;

	down_write(&dev->qps_rwsem);
	xa_for_each(&dev->qps, qpn, qp) {
		if (!qp->sq->context && !qp->xrcd)
			continue;
		shca_qp_acquire(qp);
		if (qp->hca.state != SHCA_QPS_RESET)
			shca_qp_flush(qp, SHCA_QPS_ERROR);
		shca_qp_release(qp);
	}
	up_write(&dev->qps_rwsem);
}

const struct ib_device_ops shca_qp_ops = {
	.create_qp = shca_create_qp,
	.modify_qp = shca_modify_qp,
	.query_qp = shca_query_qp,
	.destroy_qp = shca_destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, shca_ibqp, ibqp),
};
