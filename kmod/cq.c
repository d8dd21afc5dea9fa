// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues. */
#include "kmod/cq.h"

#include <linux/interrupt.h>

#include "kmod/abi.h"
#include "kmod/device.h"
#include "kmod/event.h"
#include "kmod/fault.h"
#include "kmod/ring.h"

/* libibverbs has this flag on another bit than the kernel. */
#define USER_WC_WITH_INVALIDATE BIT(3)

#define USER_WC_SL_IPV6 1
#define USER_WC_SL_IPV4 2

struct shca_cq {
	struct ib_cq ibcq;
	spinlock_t lock;	/* for all below */
	struct shca_ring *ring; /* of ib_uverbs_wc for a process, or else of ib_wc */
	u32 armed;		/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP or both */
	bool overflowed;
	bool timestamps;
	struct tasklet_struct interrupt;
	struct shca_events events;
};

static struct shca_cq *to_shca_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct shca_cq, ibcq);
}

static u32 unpolled(const struct shca_ring *ring)
{
	return (ring->index - shca_ring_consumer(ring)) & ring->mask;
}

/*
 * RoCE has no service level, and a user CQE has no field for the type of the network header.
 * ConnectX adapters put the one in place of the other, and UCX drops datagrams without it.
 */
static u8 user_sl(const struct ib_wc *wc)
{
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		return wc->sl;
	return wc->network_hdr_type == RDMA_NETWORK_IPV4 ? USER_WC_SL_IPV4 : USER_WC_SL_IPV6;
}

struct user_entry {
	struct ib_uverbs_wc wc;
	struct shca_timestamps times;
};

static void store_for_user(struct ib_uverbs_wc *out, const struct ib_wc *wc)
{
	*out = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.vendor_err = wc->vendor_err,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.wc_flags = (wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM)) |
			    (wc->wc_flags & IB_WC_WITH_INVALIDATE ? USER_WC_WITH_INVALIDATE : 0),
		.pkey_index = wc->pkey_index,
		.slid = wc->slid,
		.sl = user_sl(wc),
		.dlid_path_bits = wc->dlid_path_bits,
		.port_num = wc->port_num,
	};
}

static void call_handler(struct tasklet_struct *tasklet)
{
	struct shca_cq *cq = from_tasklet(cq, tasklet, interrupt);

	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

void shca_cq_raise_overflow(struct ib_cq *ibcq)
{
	shca_events_raise(&to_shca_cq(ibcq)->events, IB_EVENT_CQ_ERR);
}

bool shca_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	bool notify, for_user;
	struct shca_ring *ring;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	ring = cq->ring;
	if (unpolled(ring) == ring->mask) {
		if (!cq->overflowed)
			shca_cq_raise_overflow(ibcq);
		cq->overflowed = true;
		spin_unlock_irqrestore(&cq->lock, flags);
		return false;
	}

	for_user = ring->context;
	if (for_user)
		store_for_user(shca_ring_slot(ring, ring->index), wc);
	else
		*(struct ib_wc *)shca_ring_slot(ring, ring->index) = *wc;
	if (cq->timestamps)
		((struct user_entry *)shca_ring_slot(ring, ring->index))->times =
			(struct shca_timestamps){ ktime_get_raw_ns(), ktime_get_real_ns() };
	shca_ring_set_producer(ring, ++ring->index);
	notify = (cq->armed & IB_CQ_NEXT_COMP) || (cq->armed && (solicited || wc->status));
	if (notify)
		cq->armed = 0;
	spin_unlock_irqrestore(&cq->lock, flags);

	/* A kernel consumer may be inside a post, holding a lock that its handler takes. */
	if (notify && for_user)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	else if (notify && ibcq->comp_handler)
		tasklet_schedule(&cq->interrupt);
	return true;
}

void shca_cq_forget(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	struct shca_ring *ring;
	unsigned long flags;
	u32 from, to, left;

	spin_lock_irqsave(&cq->lock, flags);
	ring = cq->ring;
	from = ring->index;
	to = from;
	for (left = unpolled(ring); left; left--) {
		const struct ib_wc *wc = shca_ring_slot(ring, --from);

		if (wc->qp != ibqp && --to != from)
			*(struct ib_wc *)shca_ring_slot(ring, to) = *wc;
	}
	shca_ring_set_consumer(ring, to);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static int shca_poll_cq(struct ib_cq *ibcq, int entries, struct ib_wc *wc)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	unsigned long flags;
	u32 first;
	int i;

	if (ibcq->uobject)
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->lock, flags);
	first = shca_ring_consumer(cq->ring);
	entries = clamp_t(int, entries, 0, unpolled(cq->ring));
	for (i = 0; i < entries; i++)
		wc[i] = *(struct ib_wc *)shca_ring_slot(cq->ring, first + i);
	shca_ring_set_consumer(cq->ring, first + entries);
	spin_unlock_irqrestore(&cq->lock, flags);
	return entries;
}

static int shca_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= notify & IB_CQ_SOLICITED_MASK;
	missed = (notify & IB_CQ_REPORT_MISSED_EVENTS) && unpolled(cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

/* Makes the ring and tells the process where it is. */
static struct shca_ring *create_ring(int entries, struct ib_udata *udata)
{
	struct rxe_create_cq_resp answer;
	struct shca_ring *ring;
	int err;

	if (entries < 1 || entries > SHCA_MAX_CQE)
		return ERR_PTR(-EINVAL);
	ring = shca_ring_create(shca_udata_context(udata), entries,
				udata ? sizeof(struct user_entry) : sizeof(struct ib_wc));
	if (IS_ERR(ring))
		return ring;

	static_assert(sizeof(answer) == sizeof(struct rxe_resize_cq_resp));
	answer.mi = shca_ring_mminfo(ring);
	err = shca_udata_answer(udata, &answer, sizeof(answer));
	if (!err)
		return ring;
	shca_ring_destroy(ring);
	return ERR_PTR(err);
}

static int shca_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct shca_create_cq_data *data)
{
	const struct ib_event event = { .device = ibcq->device, .element.cq = ibcq };
	struct shca_cq *cq = to_shca_cq(ibcq);

	cq->timestamps = attr->flags == IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION && data;
	if (attr->flags && !cq->timestamps)
		return -EOPNOTSUPP;
	if (shca_fault_fails(ibcq->device, SHCA_FAULT_CREATE_CQ) ||
	    !shca_object_charge(ibcq->device, SHCA_OBJECT_CQ))
		return -ENOMEM;
	cq->ring = create_ring(attr->cqe, shca_create_cq_udata(data));
	if (IS_ERR(cq->ring)) {
		shca_object_uncharge(ibcq->device, SHCA_OBJECT_CQ);
		return PTR_ERR(cq->ring);
	}

	ibcq->cqe = cq->ring->mask;
	spin_lock_init(&cq->lock);
	tasklet_setup(&cq->interrupt, call_handler);
	shca_events_setup(&cq->events, &event, &ibcq->event_handler, &ibcq->cq_context);
	return 0;
}

static int shca_resize_cq(struct ib_cq *ibcq, shca_resize_cq_count entries, struct ib_udata *udata)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	struct shca_ring *ring;
	int err = -EINVAL;

	if (shca_fault_fails(ibcq->device, SHCA_FAULT_RESIZE_CQ))
		return -ENOMEM;
	ring = create_ring(entries, udata);
	if (IS_ERR(ring))
		return PTR_ERR(ring);

	spin_lock_irq(&cq->lock);
	ring->index = unpolled(cq->ring);
	if (ring->index <= entries) {
		shca_ring_copy(ring, cq->ring, cq->ring->index - ring->index, ring->index);
		swap(ring, cq->ring);
		ibcq->cqe = cq->ring->mask;
		err = 0;
	}
	spin_unlock_irq(&cq->lock);
	shca_ring_destroy(ring);
	return err;
}

/* The core has destroyed every QP that could add to the CQ. */
static int shca_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct shca_cq *cq = to_shca_cq(ibcq);

	if (shca_fault_fails_destroy(ibcq->device, SHCA_FAULT_DESTROY_CQ, udata))
		return -EIO;
	tasklet_kill(&cq->interrupt);
	shca_events_stop(&cq->events);
	shca_ring_destroy(cq->ring);
	shca_object_uncharge(ibcq->device, SHCA_OBJECT_CQ);
	return 0;
}

const struct ib_device_ops shca_cq_ops = {
	.create_cq = shca_create_cq,
	.resize_user_cq = shca_resize_cq,
	.destroy_cq = shca_destroy_cq,
	.poll_cq = shca_poll_cq,
	.req_notify_cq = shca_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, shca_cq, ibcq),
};
