// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include <linux/wait_bit.h>

#include "hca/wire/packet.h"
#include "kmod/event.h"
#include "kmod/fault.h"
#include "kmod/rq.h"

struct shca_srq {
	struct ib_srq ibsrq;
	struct shca_rq rq;
	u32 limit; /* zero when not armed; under rq.lock */
	struct shca_events events;
	atomic_t users; /* XRC receivers in mid-turn, which hold no other reference */
};

static struct shca_srq *to_shca_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct shca_srq, ibsrq);
}

u32 shca_srq_max_sge(struct ib_srq *ibsrq)
{
	return to_shca_srq(ibsrq)->rq.max_sge;
}

bool shca_srq_take(struct ib_srq *ibsrq, struct shca_recv_wqe *wqe)
{
	struct shca_srq *srq = to_shca_srq(ibsrq);
	unsigned long flags;
	bool taken;

	spin_lock_irqsave(&srq->rq.lock, flags);
	taken = shca_rq_take(&srq->rq, wqe);
	if (taken && srq->limit && shca_ring_posted(srq->rq.ring) < srq->limit) {
		srq->limit = 0;
		shca_events_raise(&srq->events, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock_irqrestore(&srq->rq.lock, flags);
	return taken;
}

struct ib_srq *shca_srq_get(struct ib_xrcd *xrcd, u32 srqn)
{
	struct xarray *srqs = &to_shca_dev(xrcd->device)->xrc_srqs;
	struct shca_srq *srq;

	xa_lock(srqs);
	srq = xa_load(srqs, srqn);
	if (srq && srq->ibsrq.ext.xrc.xrcd == xrcd)
		atomic_inc(&srq->users);
	else
		srq = NULL;
	xa_unlock(srqs);
	return srq ? &srq->ibsrq : NULL;
}

void shca_srq_put(struct ib_srq *ibsrq)
{
	atomic_t *users = &to_shca_srq(ibsrq)->users;

	if (atomic_dec_and_test(users))
		wake_up_var(users);
}

/* In rotation, so that a late packet does not find a new SRQ under an old number. */
static int publish(struct shca_srq *srq)
{
	struct shca_dev *dev = to_shca_dev(srq->ibsrq.device);

	if (xa_alloc_cyclic_bh(&dev->xrc_srqs, &srq->ibsrq.ext.xrc.srq_num, srq,
			       XA_LIMIT(1, SHCA_24_BITS), &dev->next_srqn, GFP_KERNEL) < 0)
		return -ENOMEM;
	return 0;
}

static void withdraw(struct shca_srq *srq)
{
	xa_cmpxchg_bh(&to_shca_dev(srq->ibsrq.device)->xrc_srqs, srq->ibsrq.ext.xrc.srq_num, srq,
		      NULL, 0);
	wait_var_event(&srq->users, !atomic_read_acquire(&srq->users));
}

static int shca_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	return shca_rq_post(&to_shca_srq(ibsrq)->rq, wr, bad_wr);
}

static int shca_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct shca_srq *srq = to_shca_srq(ibsrq);

	if (shca_fault_fails_destroy(ibsrq->device, SHCA_FAULT_DESTROY_SRQ, udata))
		return -EIO;
	if (ibsrq->srq_type == IB_SRQT_XRC)
		withdraw(srq);
	shca_events_stop(&srq->events);
	shca_ring_destroy(srq->rq.ring);
	shca_object_uncharge(ibsrq->device, SHCA_OBJECT_SRQ);
	return 0;
}

static int shca_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			   struct ib_udata *udata)
{
	const struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq };
	struct shca_srq *srq = to_shca_srq(ibsrq);
	struct rxe_create_srq_resp answer = {};
	struct ib_srq_attr *attr = &init->attr;
	int err;

	if (init->srq_type != IB_SRQT_BASIC && (init->srq_type != IB_SRQT_XRC || !udata))
		return -EOPNOTSUPP;
	if (!attr->max_wr)
		return -EINVAL;
	if (shca_fault_fails(ibsrq->device, SHCA_FAULT_CREATE_SRQ) ||
	    !shca_object_charge(ibsrq->device, SHCA_OBJECT_SRQ))
		return -ENOMEM;

	shca_events_setup(&srq->events, &event, &ibsrq->event_handler, &ibsrq->srq_context);
	attr->max_sge = max(attr->max_sge, 1U);
	err = shca_rq_init(&srq->rq, ibsrq->pd, udata, attr->max_wr, attr->max_sge);
	if (!err) {
		attr->max_wr = srq->rq.ring->mask;
		answer.mi = shca_ring_mminfo(srq->rq.ring);
		err = shca_udata_answer(udata, &answer, sizeof(answer));
	}
	if (!err && init->srq_type == IB_SRQT_XRC)
		err = publish(srq);
	if (err)
		shca_destroy_srq(ibsrq, NULL);
	return err;
}

/* This verb has no answer, so the process passes an address for the new ring's place. */
static int announce_ring(const struct shca_ring *ring, struct ib_udata *udata)
{
	struct mminfo place = shca_ring_mminfo(ring);
	struct rxe_modify_srq_cmd command;

	if (!udata)
		return 0;
	if (udata->inlen < sizeof(command))
		return -EINVAL;
	if (ib_copy_from_udata(&command, udata, sizeof(command)) ||
	    copy_to_user(u64_to_user_ptr(command.mmap_info_addr), &place, sizeof(place)))
		return -EFAULT;
	return 0;
}

/* Changes the limit, the ring or both, or neither. *@ring is then the one that is not in use. */
static int apply(struct shca_srq *srq, const struct ib_srq_attr *attr, int mask,
		 struct shca_ring **ring)
{
	u32 limit = mask & IB_SRQ_LIMIT ? attr->srq_limit : srq->limit;
	u32 posted = shca_ring_posted(srq->rq.ring);

	if (limit > (*ring ?: srq->rq.ring)->mask || (*ring && posted > attr->max_wr))
		return -EINVAL;
	srq->limit = limit;
	if (*ring) {
		shca_ring_copy(*ring, srq->rq.ring, srq->rq.ring->index, posted);
		swap(*ring, srq->rq.ring);
	}
	return 0;
}

static int shca_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct shca_srq *srq = to_shca_srq(ibsrq);
	struct shca_ring *ring = NULL;
	int err = 0;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	if (shca_fault_fails(ibsrq->device, SHCA_FAULT_MODIFY_SRQ))
		return -ENOMEM;
	if (mask & IB_SRQ_MAX_WR) {
		if (!attr->max_wr)
			return -EINVAL;
		ring = shca_rq_create_ring(udata, attr->max_wr, srq->rq.max_sge);
		err = PTR_ERR_OR_ZERO(ring) ?: announce_ring(ring, udata);
	}
	if (!err) {
		spin_lock_irq(&srq->rq.lock);
		err = apply(srq, attr, mask, &ring);
		spin_unlock_irq(&srq->rq.lock);
	}
	shca_ring_destroy(ring);
	return err;
}

static int shca_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct shca_srq *srq = to_shca_srq(ibsrq);

	spin_lock_irq(&srq->rq.lock);
	attr->max_wr = srq->rq.ring->mask;
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_irq(&srq->rq.lock);
	return 0;
}

const struct ib_device_ops shca_srq_ops = {
	.create_srq = shca_create_srq,
	.modify_srq = shca_modify_srq,
	.query_srq = shca_query_srq,
	.destroy_srq = shca_destroy_srq,
	.post_srq_recv = shca_post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, shca_srq, ibsrq),
};
