// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An ACK that is all that a turn sends is only noted, and is wrapped and sent once the QP is free.
 * The process that has just got the message can then answer it at once, on its own CPU.
 */
#include "kmod/outbox.h"

#include "kmod/fault.h"
#include "kmod/spoil.h"

#define ACK_BYTES (SHCA_BTH_BYTES + 4)

struct outbox {
	struct shca_tx tx;
	struct shca_tx_request request;
	const u8 *packet; /* begun and not yet committed */

	/* While @port is set, @request is that of the packet in @note. */
	struct shca_netport *port;
	struct shca_path path;
	u8 note[ACK_BYTES];
};

static DEFINE_PER_CPU(struct outbox, outboxes);

struct shca_tx *shca_outbox_batch(void)
{
	return &this_cpu_ptr(&outboxes)->tx;
}

static void add_note_to_batch(struct outbox *outbox)
{
	u8 *room = shca_tx_begin(&outbox->tx, outbox->port, &outbox->request);

	if (room) {
		memcpy(room, outbox->note, ACK_BYTES);
		shca_tx_commit(&outbox->tx, outbox->port, 0);
	} else {
		shca_count(outbox->port, SHCA_TX_DROPPED, 1);
	}
	outbox->port = NULL;
}

u8 *shca_host_packet_begin(struct shca_qp *hca, const struct shca_path *path, u32 dest_qpn,
			   u32 size)
{
	struct outbox *outbox = this_cpu_ptr(&outboxes);
	struct shca_kqp *qp = shca_hca_kqp(hca);
	u8 *room;

	if (outbox->port)
		add_note_to_batch(outbox);
	outbox->request = (struct shca_tx_request){
		.path = path,
		.src_qpn = hca->qpn,
		.dest_qpn = dest_qpn,
		.size = size,
		/* Management must get through whatever else is queued. */
		.flags = (hca->service != SHCA_RC && hca->qpn > 1 ? SHCA_BUNDLE_PACED : 0) |
			 (shca_faults_apply(qp->dev) ? SHCA_BUNDLE_WATCHED : 0),
	};
	if (size == ACK_BYTES && !outbox->request.flags && !outbox->tx.bundle.skb)
		room = outbox->note;
	else
		room = shca_tx_begin(&outbox->tx, &qp->dev->net, &outbox->request);
	if (!room)
		shca_qp_remind(qp, SHCA_BUSY_RETRY_NS);
	outbox->packet = room;
	return room;
}

void shca_host_packet_commit(struct shca_qp *hca)
{
	struct outbox *outbox = this_cpu_ptr(&outboxes);
	struct shca_kqp *qp = shca_hca_kqp(hca);

	if (outbox->packet == outbox->note) {
		outbox->port = &qp->dev->net;
		outbox->path = *outbox->request.path;
		outbox->request.path = &outbox->path;
	} else if (unlikely(outbox->request.flags & SHCA_BUNDLE_WATCHED)) {
		shca_spoil_commit(qp, &outbox->tx, &outbox->request, outbox->packet);
	} else {
		shca_tx_commit(&outbox->tx, &qp->dev->net, 0);
	}
}

u32 shca_outbox_flush(void)
{
	struct outbox *outbox = this_cpu_ptr(&outboxes);

	/* A few other packets are as short as an ACK, and must keep their place in the order. */
	if (outbox->port && (outbox->note[0] & ~SHCA_SERVICE_MASK) != SHCA_OP_ACK)
		add_note_to_batch(outbox);
	return shca_tx_flush(&outbox->tx);
}

void shca_outbox_finish(void)
{
	struct outbox *outbox = this_cpu_ptr(&outboxes);

	if (outbox->port) {
		add_note_to_batch(outbox);
		shca_tx_flush(&outbox->tx);
	}
}
