// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receive queues, a QP's own and shared ones. Only a Tavor's have a doorbell. */
#include "mthca/card/parts.h"

#define LEAST_STRIDE 64

struct srq {
	struct mt_object object;
	struct mt_work_queue queue;
	u32 next; /* the address of a mem-free card's oldest WQE */
	u16 limit;
	u8 context[MT_SRQ_CONTEXT_BYTES];
};

/* The doorbell of an SRQ gives no size, since all of its WQEs have the same. */
void mt_receive_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low)
{
	struct mt_link first = { .address = high & MT_NEXT_ADDRESS, .units = high & MT_NEXT_UNITS };
	u32 number = low >> 8, count = low & 0xff ?: MT_DOORBELL_MOST;
	struct srq *srq = first.units ? NULL : mt_table_find(card, MT_SRQS, number);
	struct mt_qp *qp = first.units ? mt_table_find(card, MT_QPS, number) : NULL;

	if (srq && srq->queue.uar == uar && !mt_work_queue_post(card, &srq->queue, first, count))
		mt_event_raise(card, MT_EVENT_SRQ_FATAL, number);
	if (!qp || qp->rq.uar != uar)
		return;
	if (!mt_work_queue_post(card, &qp->rq, first, count))
		mt_qp_doom(qp, SHCA_WQE_MALFORMED);
	else if (qp->hca.state == SHCA_QPS_ERROR)
		mt_qp_wake(qp);
}

static void read_entries(const u8 *bytes, u32 units, struct shca_recv_wqe *wqe)
{
	size_t unit;

	for (unit = 1; unit < units; unit++) {
		struct shca_sge entry = mt_data_entry(bytes + unit * MT_UNIT_BYTES);

		if (entry.lkey == MT_LKEY_END && !entry.length)
			return;
		wqe->sge[wqe->num_sge++] = entry;
		wqe->length += entry.length;
	}
}

static struct mt_link take_link(const struct mt_card *card, struct mt_work_queue *queue,
				const struct srq *srq)
{
	struct mt_link link = {};

	if (!mt_memfree(card)) {
		link = mt_work_queue_take(queue);
	} else {
		link.address = srq ? srq->next :
				     queue->start +
					       (queue->done & (queue->size - 1)) * queue->stride;
		queue->done++;
	}
	if (queue->stride)
		link.units = queue->stride / MT_UNIT_BYTES;
	return link;
}

bool shca_host_recv_take(struct shca_qp *qp, struct shca_recv_wqe *wqe)
{
	struct mt_card *card = mt_card_of(qp->port);
	struct mt_qp *own = mt_qp_of(qp);
	struct mt_work_queue *queue = &own->rq;
	u8 bytes[MT_MAX_WQE_BYTES];
	struct srq *srq = NULL;
	struct mt_link link;
	u32 waiting;

	if (qp->has_srq) {
		srq = mt_table_find(card, MT_SRQS, mt_get24(own->context + MT_QP_SRQ));
		if (!srq)
			return false;
		queue = &srq->queue;
	}
	waiting = mt_work_queue_waiting(card, queue);
	if (!waiting)
		return false;

	link = take_link(card, queue, srq);
	wqe->id = link.address;
	wqe->pd = mt_domain(queue->buffer.pd);
	wqe->num_sge = 0;
	wqe->length = 0;
	wqe->fault = mt_work_queue_fetch(card, queue, &link, bytes);
	if (!wqe->fault)
		read_entries(bytes, link.units, wqe);

	if (srq && !wqe->fault)
		srq->next = get_unaligned_be32(bytes + MT_WQE_NEXT) & MT_NEXT_ADDRESS;
	if (srq && waiting <= srq->limit) {
		srq->limit = 0;
		mt_event_raise(card, MT_EVENT_SRQ_LIMIT, srq->object.number);
	}
	return true;
}

static void read_tavor_context(struct mt_work_queue *queue, const u8 *context)
{
	mt_work_queue_init(queue, mt_get24(context + MT_SRQ_TAVOR_PD),
			   get_unaligned_be32(context + MT_SRQ_TAVOR_LKEY),
			   mt_get24(context + MT_SRQ_TAVOR_UAR));
	queue->stride = (mt_get24(context + MT_SRQ_TAVOR_STRIDE) & MT_NEXT_UNITS) * MT_UNIT_BYTES;
}

static void read_memfree_context(struct mt_work_queue *queue, const u8 *context)
{
	mt_work_queue_init(queue, mt_get24(context + MT_SRQ_MEMFREE_PD),
			   get_unaligned_be32(context + MT_SRQ_MEMFREE_LKEY),
			   mt_get24(context + MT_SRQ_MEMFREE_STRIDE_UAR));
	queue->stride = MT_UNIT_BYTES << (context[MT_SRQ_MEMFREE_STRIDE_UAR] >> 5);
	queue->size = BIT(context[MT_SRQ_MEMFREE_LOG_SIZE] & 0xf);
	queue->record = get_unaligned_be32(context + MT_SRQ_MEMFREE_RECORD);
}

enum mt_status mt_add_srq(struct mt_card *card, struct mt_command *command)
{
	struct srq srq = { .object.number = command->modifier };

	memcpy(srq.context, command->inbox, sizeof(srq.context));
	if (mt_memfree(card))
		read_memfree_context(&srq.queue, srq.context);
	else
		read_tavor_context(&srq.queue, srq.context);
	if (srq.queue.stride < LEAST_STRIDE || srq.queue.stride > MT_MAX_WQE_BYTES)
		return MT_BAD_PARAMETER;
	return mt_table_add(card, MT_SRQS, &srq.object, sizeof(srq));
}

enum mt_status mt_query_srq(struct mt_card *card, struct mt_command *command)
{
	const struct srq *srq = mt_table_find(card, MT_SRQS, command->modifier);
	u8 *limit = command->outbox +
		    (mt_memfree(card) ? MT_SRQ_MEMFREE_LIMIT : MT_SRQ_TAVOR_LIMIT);

	if (!srq)
		return MT_BAD_RESOURCE_STATE;
	memcpy(command->outbox, srq->context, sizeof(srq->context));
	put_unaligned_be16(srq->limit, limit);
	put_unaligned_be16(mt_work_queue_waiting(card, &srq->queue), limit + sizeof(u16));
	return MT_OK;
}

void mt_srq_release(struct mt_object *object)
{
	mt_fifo_clear(&container_of(object, struct srq, object)->queue.posted);
}

enum mt_status mt_remove_srq(struct mt_card *card, struct mt_command *command)
{
	enum mt_status status = mt_query_srq(card, command);

	if (!status)
		mt_table_remove(card, MT_SRQS, mt_table_find(card, MT_SRQS, command->modifier));
	return status;
}

enum mt_status mt_arm_srq(struct mt_card *card, struct mt_command *command)
{
	struct srq *srq = mt_table_find(card, MT_SRQS, command->modifier);

	if (!srq)
		return MT_BAD_RESOURCE_STATE;
	if (command->in > UINT16_MAX)
		return MT_BAD_PARAMETER;
	srq->limit = command->in;
	return MT_OK;
}
