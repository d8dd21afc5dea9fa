// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/spoil.h"

#include <net/inet_ecn.h>
#include <net/ip.h>

#include "kmod/fault.h"

#define MAX_HELD 1024 /* packets of one QP */
#define WAITS	 (BIT(SHCA_FAULT_DELAY) | BIT(SHCA_FAULT_REORDER))

/* A copy of a packet, waiting to go on. */
struct held {
	struct list_head node;
	ktime_t due;
	u32 actions;
	enum shca_fault_direction direction;
	union {
		struct {
			struct shca_tx_request request;
			struct shca_path path;
		};
		struct shca_rx_packet arrival;
	};
	u8 bytes[];
};

static void blame(struct shca_kqp *qp, enum shca_counter cause)
{
	const struct shca_report report = {
		.cause = cause,
		.subject = SHCA_QP_DROPPED,
		.qpn = qp->hca.qpn,
	};

	shca_host_report(&qp->hca, &report);
}

/* False if the packet goes no further. */
static bool judge(struct shca_kqp *qp, enum shca_fault_direction direction, const u8 *bytes,
		  u32 size, struct shca_fate *fate)
{
	if (!READ_ONCE(qp->dev->mishaps.port_down)) {
		*fate = shca_fault_judge(qp->dev, direction, qp->hca.qpn, bytes, size);
		shca_mishaps_strike(qp->dev, fate, qp->hca.qpn);
		if (!(fate->actions & BIT(SHCA_FAULT_DROP)))
			return true;
	}
	blame(qp, SHCA_FAULT_DROPPED);
	return false;
}

static void hold(struct shca_kqp *qp, const struct held *model, const u8 *bytes, u32 size)
{
	struct held *held = NULL;

	if (qp->held_count < MAX_HELD)
		held = kmalloc(struct_size(held, bytes, size), GFP_ATOMIC | __GFP_NOWARN);
	if (!held) {
		blame(qp, SHCA_RX_OVERRUN);
		return;
	}
	*held = *model;
	memcpy(held->bytes, bytes, size);
	list_add_tail(&held->node, &qp->held);
	qp->held_count++;
}

static void discard(struct shca_kqp *qp, struct held *held)
{
	list_del(&held->node);
	qp->held_count--;
	kfree(held);
}

/* Keeps the copies that go later. True if the packet itself goes now. */
static bool pass(struct shca_kqp *qp, struct held *model, const struct shca_fate *fate,
		 const u8 *bytes, u32 size)
{
	model->actions = fate->actions;
	model->due = ktime_add_ms(ktime_get(), fate->hold_ms);
	if (fate->actions & BIT(SHCA_FAULT_DUPLICATE))
		hold(qp, model, bytes, size);
	if (fate->actions & WAITS)
		hold(qp, model, bytes, size);
	return !(fate->actions & WAITS);
}

static u32 marks_of(u32 actions)
{
	return (actions & BIT(SHCA_FAULT_CORRUPT) ? SHCA_TX_CORRUPTED : 0) |
	       (actions & BIT(SHCA_FAULT_ECN) ? SHCA_TX_CONGESTED : 0);
}

/* A datagram's receive shows the IP header. */
static void mark_congested(struct shca_rx_packet *packet)
{
	struct iphdr *ip = (struct iphdr *)(packet->grh + SHCA_GRH_BYTES - sizeof(*ip));

	packet->congested = true;
	if (packet->origin.ipv4) {
		ip->tos |= INET_ECN_CE;
		ip_send_check(ip);
	} else if (!packet->origin.slid) {
		ipv6_change_dsfield((struct ipv6hdr *)packet->grh, 0xff, INET_ECN_CE);
	}
}

static void arrive(struct shca_kqp *qp, struct shca_rx_packet *packet, u32 actions)
{
	/* Whichever bit was flipped, the ICRC would show it. */
	if (actions & BIT(SHCA_FAULT_CORRUPT)) {
		shca_count(&qp->dev->net, SHCA_RX_BAD_ICRC, 1);
		return;
	}
	if (actions & BIT(SHCA_FAULT_ECN))
		mark_congested(packet);
	if (actions & BIT(SHCA_FAULT_NAK))
		qp->hca.forced = SHCA_FAULT_ACCESS;
	else if (actions & BIT(SHCA_FAULT_RNR))
		qp->hca.forced = SHCA_FAULT_NOT_READY;
	shca_qp_take(qp, packet);
	qp->hca.forced = SHCA_OK;
}

/* False if it has to wait longer. */
static bool go_on(struct shca_kqp *qp, struct shca_tx *tx, struct held *held)
{
	u8 *room;

	if (held->direction == SHCA_FAULT_RX) {
		held->arrival.bytes = held->bytes;
		if (held->arrival.origin.grh)
			held->arrival.origin.grh = held->arrival.grh;
		arrive(qp, &held->arrival, held->actions);
		return true;
	}
	held->request.path = &held->path;
	room = shca_tx_begin(tx, &qp->dev->net, &held->request);
	if (!room)
		return false;
	memcpy(room, held->bytes, held->request.size);
	shca_tx_commit(tx, &qp->dev->net, marks_of(held->actions));
	return true;
}

/* A reordered packet waits only until it is @overtaken. */
static void release(struct shca_kqp *qp, struct shca_tx *tx, enum shca_fault_direction direction,
		    bool overtaken)
{
	ktime_t now = ktime_get(), first = KTIME_MAX;
	LIST_HEAD(due);
	struct held *held, *next;

	list_for_each_entry_safe(held, next, &qp->held, node) {
		if (held->direction != direction)
			continue;
		if (overtaken && (held->actions & WAITS) == BIT(SHCA_FAULT_REORDER))
			held->due = now;
		if (ktime_after(held->due, now))
			first = min(first, held->due);
		else
			list_move_tail(&held->node, &due);
	}
	/* A packet that arrives can make the engine send, and so hold and release others. */
	while ((held = list_first_entry_or_null(&due, struct held, node))) {
		if (!go_on(qp, tx, held))
			break;
		discard(qp, held);
	}
	if (!list_empty(&due))
		first = now;
	list_splice(&due, &qp->held);
	if (first != KTIME_MAX)
		shca_qp_remind(qp, max(ktime_sub(first, now), SHCA_BUSY_RETRY_NS));
}

void shca_spoil_commit(struct shca_kqp *qp, struct shca_tx *tx,
		       const struct shca_tx_request *request, const u8 *bytes)
{
	struct held model = { .direction = SHCA_FAULT_TX,
			      .request = *request,
			      .path = *request->path };
	struct shca_fate fate;
	bool now;

	if (!judge(qp, SHCA_FAULT_TX, bytes, request->size, &fate))
		return;
	now = pass(qp, &model, &fate, bytes, request->size);
	if (now)
		shca_tx_commit(tx, &qp->dev->net, marks_of(fate.actions));
	release(qp, tx, SHCA_FAULT_TX, now);
}

void shca_spoil_receive(struct shca_kqp *qp, struct shca_rx_packet *packet)
{
	struct held model = { .direction = SHCA_FAULT_RX, .arrival = *packet };
	struct shca_fate fate;
	bool now;

	if (!judge(qp, SHCA_FAULT_RX, packet->bytes, packet->size, &fate))
		return;
	if (packet->origin.grh)
		memcpy(model.arrival.grh, packet->origin.grh, SHCA_GRH_BYTES);
	now = pass(qp, &model, &fate, packet->bytes, packet->size);
	if (now)
		arrive(qp, packet, fate.actions);
	release(qp, NULL, SHCA_FAULT_RX, now);
}

void shca_spoil_release(struct shca_kqp *qp, struct shca_tx *tx)
{
	release(qp, tx, SHCA_FAULT_RX, false);
	release(qp, tx, SHCA_FAULT_TX, false);
}

void shca_spoil_forget(struct shca_kqp *qp)
{
	struct held *held, *next;

	list_for_each_entry_safe(held, next, &qp->held, node)
		discard(qp, held);
}
