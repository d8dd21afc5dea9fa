// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Modifying and querying queue pairs. */
#include "kmod/ah.h"
#include "kmod/fault.h"
#include "kmod/qp.h"
#include "kmod/spoil.h"

#define UNSUPPORTED (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_CAP)

static bool values_fit(const struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask)
{
	u32 pkeys = ibqp->device->port_data[1].immutable.pkey_tbl_len;

	return !((mask & IB_QP_PORT && attr->port_num != 1) ||
		 (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= pkeys) ||
		 (mask & IB_QP_PATH_MTU && ib_mtu_enum_to_int(attr->path_mtu) < 0) ||
		 (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SHCA_24_BITS) ||
		 (mask & IB_QP_TIMEOUT && attr->timeout > 31) ||
		 (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > 31) ||
		 (mask & IB_QP_RETRY_CNT && attr->retry_cnt > 7) ||
		 (mask & IB_QP_RNR_RETRY && attr->rnr_retry > 7) ||
		 (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED) ||
		 (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > SHCA_MAX_READ_DEPTH) ||
		 (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
		  attr->max_dest_rd_atomic > SHCA_MAX_READ_DEPTH));
}

static void store(struct shca_qp_attr *to, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_DEST_QPN)
		to->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_QKEY)
		to->qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		to->access = attr->qp_access_flags;
	if (mask & IB_QP_SQ_PSN)
		to->sq_psn = attr->sq_psn & SHCA_24_BITS;
	if (mask & IB_QP_RQ_PSN)
		to->rq_psn = attr->rq_psn & SHCA_24_BITS;
	if (mask & IB_QP_PATH_MTU)
		to->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_PKEY_INDEX)
		to->pkey_index = attr->pkey_index;
	if (mask & IB_QP_TIMEOUT)
		to->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		to->retry_count = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		to->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		to->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		to->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_STATE)
		to->notify_drained = (mask & IB_QP_EN_SQD_ASYNC_NOTIFY) &&
				     attr->en_sqd_async_notify;
}

static int set_responder_depth(struct shca_qp *hca, u8 depth)
{
	struct shca_reply *replies;

	if (depth == hca->attr.max_dest_rd_atomic)
		return 0;
	replies = kzalloc(shca_replies_bytes(hca, depth), GFP_KERNEL_ACCOUNT);
	if (!replies)
		return -ENOMEM;
	kfree(hca->replies);
	hca->replies = replies;
	hca->attr.max_dest_rd_atomic = depth;
	shca_qp_forget_replies(hca);
	return 0;
}

/* Requests vanish without a completion. */
static void empty_queues(struct shca_kqp *qp)
{
	qp->retired = 0;
	shca_spoil_forget(qp);
	shca_ring_consume(qp->sq, shca_ring_posted(qp->sq));
	if (qp->rq.ring)
		shca_ring_consume(qp->rq.ring, shca_ring_posted(qp->rq.ring));
}

static int modify(struct shca_kqp *qp, const struct ib_qp_attr *attr, int mask,
		  const struct shca_path *path)
{
	enum ib_qp_state from = (enum ib_qp_state)qp->hca.state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	int err;

	if ((u32)to > IB_QPS_ERR || (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from) ||
	    !ib_modify_qp_is_ok(from, to, qp->ibqp->qp_type, mask))
		return -EINVAL;
	/* The path and the limits can change only once nothing is in flight. */
	if (from == IB_QPS_SQD && to == IB_QPS_SQD && qp->hca.req.draining)
		return -EBUSY;

	if (mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		err = set_responder_depth(&qp->hca, attr->max_dest_rd_atomic);
		if (err)
			return err;
	}
	if (mask & IB_QP_AV)
		qp->hca.attr.path = *path;
	store(&qp->hca.attr, attr, mask);
	WRITE_ONCE(qp->paging.failed, false);
	if (to == IB_QPS_RESET)
		empty_queues(qp);
	/* What was posted behind a failed request must not run now. */
	if (from == IB_QPS_SQE && to == IB_QPS_RTS)
		shca_qp_flush(qp, SHCA_QPS_SQE);

	local_bh_disable();
	shca_qp_set_state(&qp->hca, (enum shca_qp_state)to);
	shca_qp_put_xrc_srq(qp);
	local_bh_enable();
	return 0;
}

int shca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct shca_kqp *qp = to_shca_kqp(ibqp);
	struct shca_path path;
	int err;

	if (mask & UNSUPPORTED)
		return -EOPNOTSUPP;
	if (!values_fit(ibqp, attr, mask) ||
	    (mask & IB_QP_AV && shca_path_from_attr(&path, &attr->ah_attr)))
		return -EINVAL;
	/* Clean-up goes through Reset and Error, and must succeed. */
	if (!(mask & IB_QP_STATE &&
	      (attr->qp_state == IB_QPS_RESET || attr->qp_state == IB_QPS_ERR)) &&
	    shca_fault_fails(ibqp->device, SHCA_FAULT_MODIFY_QP))
		return -ENOMEM;

	shca_doorbell_flush(qp);
	shca_qp_acquire(qp);
	err = modify(qp, attr, mask, &path);
	shca_qp_release(qp);
	return err;
}

int shca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init)
{
	struct shca_kqp *qp = to_shca_kqp(ibqp);
	const struct shca_qp *hca = &qp->hca;
	u32 mtu;

	shca_qp_acquire(qp);
	mtu = hca->attr.mtu ?: READ_ONCE(qp->dev->port.mtu);
	*attr = (struct ib_qp_attr){
		.qp_state = (enum ib_qp_state)hca->state,
		.cur_qp_state = (enum ib_qp_state)hca->state,
		.path_mtu = ib_mtu_int_to_enum(mtu),
		.path_mig_state = IB_MIG_MIGRATED,
		.qkey = hca->attr.qkey,
		.rq_psn = hca->resp.expected_psn & SHCA_24_BITS,
		.sq_psn = hca->req.unsent_psn & SHCA_24_BITS,
		.dest_qp_num = hca->attr.dest_qpn,
		.qp_access_flags = hca->attr.access,
		.cap = qp->cap,
		.pkey_index = hca->attr.pkey_index,
		.en_sqd_async_notify = hca->attr.notify_drained,
		.sq_draining = hca->req.draining,
		.max_rd_atomic = hca->attr.max_rd_atomic,
		.max_dest_rd_atomic = hca->attr.max_dest_rd_atomic,
		.min_rnr_timer = hca->attr.min_rnr_timer,
		.port_num = 1,
		.timeout = hca->attr.timeout,
		.retry_cnt = hca->attr.retry_count,
		.rnr_retry = hca->attr.rnr_retry,
	};
	shca_path_to_attr(&hca->attr.path, ibqp->device, &attr->ah_attr);
	shca_qp_release(qp);

	*init = (struct ib_qp_init_attr){
		.event_handler = ibqp->event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = hca->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = 1,
	};
	return 0;
}
