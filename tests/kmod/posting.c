// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting by DMA address, and from every context that kernel clients use. */
#include "work.h"

#define ROUNDS	  200
#define BALL_SIZE 1500

/* Linux 6.1 has no names for these. */
#define WR_ATOMIC_WRITE	 15
#define WC_ATOMIC_WRITE	 9
#define CAP_ATOMIC_WRITE BIT_ULL(40)

static void rc_sends_by_local_dma_lkey(struct rig *rig)
{
	if (!rig_connect(rig, IB_QPT_RC))
		return;
	work_transfer(&rig->a, 0, 0);
	work_transfer(&rig->a, 1, 1);
	work_transfer(&rig->a, PAGE_SIZE - 3, 3 * PAGE_SIZE + 5);
}

static void ud_sends_by_local_dma_lkey(struct rig *rig)
{
	if (rig_connect(rig, IB_QPT_UD))
		work_transfer(&rig->a, PAGE_SIZE - 50, 1001);
}

static void prepare_dma_access(struct rig_send *send, struct rig *rig, enum ib_wr_opcode opcode,
			       size_t offset, u32 length)
{
	work_prepare(send, work_new(&rig->a), opcode, offset, length);
	send->rdma.remote_addr = rig->b.dma + offset;
	send->rdma.rkey = rig->b.pd->unsafe_global_rkey;
}

static void global_rkey_reaches_dma_addresses(struct rig *rig)
{
	struct rig_send send;

	rig->pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY;
	if (!rig_connect(rig, IB_QPT_RC))
		return;
	prepare_dma_access(&send, rig, IB_WR_RDMA_WRITE, 7, 9000);
	work_run(&send, IB_WC_RDMA_WRITE);
	memcpy(rig->b.model + 7, rig->a.model + 7, 9000);
	prepare_dma_access(&send, rig, IB_WR_RDMA_READ, 10001, 9000);
	work_run(&send, IB_WC_RDMA_READ);
	memcpy(rig->a.model + 10001, rig->b.model + 10001, 9000);
	rig_verify_memory(rig);
}

static void local_dma_lkey_is_no_rkey(struct rig *rig)
{
	struct rig_send send;

	if (!rig_connect(rig, IB_QPT_RC))
		return;
	prepare_dma_access(&send, rig, IB_WR_RDMA_READ, 0, 100);
	send.rdma.rkey = rig->b.pd->local_dma_lkey;
	work_send(&send);
	work_expect_status(send.work, IB_WC_REM_ACCESS_ERR);
	rig_verify_memory(rig);
}

static void atomic_write_stores_eight_bytes(struct rig *rig)
{
	struct rig_send send;

	if (!(rig->a.device->attrs.device_cap_flags & rig->b.device->attrs.device_cap_flags &
	      CAP_ATOMIC_WRITE)) {
		rig_skip(rig, "the device or kernel lacks ATOMIC WRITE");
		return;
	}
	rig->pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY;
	if (!rig_connect(rig, IB_QPT_RC))
		return;
	prepare_dma_access(&send, rig, WR_ATOMIC_WRITE, 64, sizeof(u64));
	work_run(&send, WC_ATOMIC_WRITE);
	memcpy(rig->b.model + 64, rig->a.model + 64, sizeof(u64));
	rig_verify_memory(rig);
}

static void inline_data_is_taken_at_post_time(struct rig *rig)
{
	struct rig_work *receive;
	struct rig_send send;

	if (!rig_connect(rig, IB_QPT_RC))
		return;
	work_prepare(&send, work_new(&rig->a), IB_WR_SEND, 0, RIG_MAX_INLINE);
	send.wr.send_flags |= IB_SEND_INLINE;
	send.sge.addr = (uintptr_t)rig->a.buffer;
	send.sge.lkey = 0;
	/* With no receive yet, the send is repeated after its source changes. */
	work_send(&send);
	memset(rig->a.buffer, 0, RIG_MAX_INLINE);
	receive = work_receive(&rig->b, 0, RIG_MAX_INLINE);
	work_expect(receive, IB_WC_RECV);
	work_expect(send.work, IB_WC_SEND);
	memcpy(rig->b.model, rig->a.model, RIG_MAX_INLINE);
	memset(rig->a.model, 0, RIG_MAX_INLINE);
	rig_verify_memory(rig);
}

/* As in the MAD layer, the poster holds a lock that its completion handler takes. */
static DEFINE_SPINLOCK(client_lock);
static struct task_struct *poster;

static void complete_under_lock(struct rig_work *work)
{
	unsigned long flags;

	if (rig_check(work->end->rig, READ_ONCE(poster) != current,
		      "the handler ran inside the post")) {
		spin_lock_irqsave(&client_lock, flags);
		spin_unlock_irqrestore(&client_lock, flags);
	}
	complete(&work->done);
}

static void send_with_interrupts_off(struct rig *rig, enum ib_qp_type type)
{
	struct rig_work *receive;
	struct rig_send send;
	unsigned long flags;

	if (!rig_connect(rig, type))
		return;
	work_prepare(&send, work_new(&rig->a), IB_WR_SEND, 0, 1000);
	send.work->handler = complete_under_lock;
	spin_lock_irqsave(&client_lock, flags);
	WRITE_ONCE(poster, current);
	receive = work_receive(&rig->b, 0, PAGE_SIZE);
	work_send(&send);
	/* Under PREEMPT_RT the lock leaves them on, and no driver may be called with them off. */
	rig_check(rig, IS_ENABLED(CONFIG_PREEMPT_RT) || irqs_disabled(),
		  "posting enabled interrupts");
	WRITE_ONCE(poster, NULL);
	spin_unlock_irqrestore(&client_lock, flags);
	work_finish_send(&send, receive, 0);
}

static void rc_posts_with_interrupts_off(struct rig *rig)
{
	send_with_interrupts_off(rig, IB_QPT_RC);
}

static void ud_posts_with_interrupts_off(struct rig *rig)
{
	send_with_interrupts_off(rig, IB_QPT_UD);
}

/* Each end has two requests in the rig: its receive, then its sends. */
static void return_ball(struct rig_work *receive)
{
	struct rig *rig = receive->end->rig;
	struct rig_send send;

	rcu_read_lock();
	work_prepare(&send, receive + 1, IB_WR_SEND, 0, BALL_SIZE);
	if (receive->wc.status != IB_WC_SUCCESS || atomic_dec_return(&rig->rounds_left) <= 0 ||
	    work_try_receive(receive, 0, BALL_SIZE) || work_try_send(&send))
		complete(&rig->work[0].done);
	rcu_read_unlock();
}

static void play_ping_pong(struct rig *rig)
{
	struct rig_end *ends[] = { &rig->a, &rig->b };
	struct rig_work *sends = NULL;
	struct rig_send serve;
	int i;

	if (!rig_connect(rig, IB_QPT_RC))
		return;
	atomic_set(&rig->rounds_left, ROUNDS);
	for (i = 0; i < ARRAY_SIZE(ends); i++) {
		work_receive(ends[i], 0, BALL_SIZE)->handler = return_ball;
		sends = work_new(ends[i]);
	}
	work_prepare(&serve, sends, IB_WR_SEND, 0, BALL_SIZE);
	work_send(&serve);
	work_wait(&rig->work[0]);
	rig_expect(rig, atomic_read(&rig->rounds_left), 0);
	memcpy(rig->a.model, rig->b.model, BALL_SIZE);
	rig_verify_memory(rig);
}

static void softirq_completion_handler_may_post(struct rig *rig)
{
	play_ping_pong(rig);
}

static void cq_event_handler_may_poll_and_post(struct rig *rig)
{
	rig->poll_in_event_handler = true;
	play_ping_pong(rig);
}

static void null_address_handle_is_an_error(struct rig *rig)
{
	struct rig_send send;

	if (!rig_connect(rig, IB_QPT_UD))
		return;
	work_prepare(&send, work_new(&rig->a), IB_WR_SEND, 0, 100);
	send.ud.ah = NULL;
	if (!work_try_send(&send) && work_wait(send.work))
		rig_check(rig, send.work->wc.status != IB_WC_SUCCESS, "the send succeeded");
	work_transfer(&rig->b, 0, 100);
}

static void chain_stops_at_the_bad_request(struct rig *rig)
{
	const struct ib_send_wr *refused = NULL;
	struct rig_work *receive;
	struct rig_send good, bad;

	if (!rig_connect(rig, IB_QPT_RC))
		return;
	receive = work_receive(&rig->b, 0, 100);
	work_prepare(&good, work_new(&rig->a), IB_WR_SEND, 0, 100);
	work_prepare(&bad, work_new(&rig->a), IB_WR_SEND, 0, 100);
	bad.wr.num_sge = rig->a.device->attrs.max_send_sge + 1;
	good.wr.next = &bad.wr;
	rig_check(rig, ib_post_send(rig->a.qp, &good.wr, &refused),
		  "too many entries were accepted");
	rig_check(rig, refused == &bad.wr, "the wrong request was blamed");
	work_finish_send(&good, receive, 0);
}

const struct rig_case posting_cases[] = { RIG_CASE(rc_sends_by_local_dma_lkey),
					  RIG_CASE(ud_sends_by_local_dma_lkey),
					  RIG_CASE(global_rkey_reaches_dma_addresses),
					  RIG_CASE(local_dma_lkey_is_no_rkey),
					  RIG_CASE(atomic_write_stores_eight_bytes),
					  RIG_CASE(inline_data_is_taken_at_post_time),
					  RIG_CASE(rc_posts_with_interrupts_off),
					  RIG_CASE(ud_posts_with_interrupts_off),
					  RIG_CASE(softirq_completion_handler_may_post),
					  RIG_CASE(cq_event_handler_may_poll_and_post),
					  RIG_CASE(null_address_handle_is_an_error),
					  RIG_CASE(chain_stops_at_the_bad_request),
					  {} };
