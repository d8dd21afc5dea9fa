// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The engine's speed without a kernel: 64 KiB WRITEs in 4 KiB RoCEv2 packets with ICRCs, between
 * two simulated adapters that take turns on one core. The simulator's checks and its copies of
 * each frame are timed too, so the figures are a lower bound.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "sim/memory.h"
#include "sim/qp.h"
#include "sim/roce.h"
#include "sim/world.h"

#define MESSAGE_BYTES 0x10000
#define REGION_BYTES  ((size_t)SIM_QUEUE_DEPTH * MESSAGE_BYTES)
#define MOST_FRAMES   256
#define QPN	      17
#define ACK_TIMEOUT   14
/* Longer than the simulator puts off the run that follows a batch of packets. */
#define TURN_NS (20 * SIM_US)

struct side {
	struct sim_qp *qp;
	struct sim_key *region;
	struct side *peer;
	double seconds;
	u32 completed;
	u32 waiting;
	struct {
		u32 size;
		u8 bytes[SIM_MAX_FRAME_BYTES];
	} frames[MOST_FRAMES];
};

static struct side sender, receiver;

static void transmit(struct sim_qp *qp, const u8 *frame, u32 size)
{
	struct side *to = ((struct side *)qp->owner)->peer;

	sim_check(to->waiting < MOST_FRAMES);
	to->frames[to->waiting].size = size;
	memcpy(to->frames[to->waiting++].bytes, frame, size);
}

static void complete(struct sim_qp *qp, const struct shca_completion *wc)
{
	sim_check(wc->status == SHCA_WC_SUCCESS);
	((struct side *)qp->owner)->completed++;
}

static void event(struct sim_qp *qp, enum shca_event kind)
{
	errx(EXIT_FAILURE, "QP %u raised event %d", qp->engine.qpn, kind);
}

static void set_up(struct side *side, u8 host, struct side *peer, u8 peer_host)
{
	static const struct sim_hooks hooks = { transmit, complete, event };
	struct sim_adapter *adapter = sim_adapter_create(sim_roce_gid(host, true), &hooks);
	const struct shca_qp_attr attr = {
		.path = sim_adapter_path(adapter, sim_roce_gid(peer_host, true)),
		.dest_qpn = QPN,
		.access = SIM_ALL_ACCESS,
		.mtu = SHCA_MAX_MTU,
		.timeout = ACK_TIMEOUT,
	};

	adapter->quirks.batching = 100;
	side->peer = peer;
	side->region = sim_key_create(adapter, SHCA_KEY_REGION, 0, REGION_BYTES);
	side->qp = sim_qp_create(adapter, QPN, SHCA_RC, NULL);
	side->qp->owner = side;
	sim_qp_connect(side->qp, &attr, SHCA_QPS_RTS);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void post_writes(u32 count)
{
	for (u64 offset = 0; offset < (u64)count * MESSAGE_BYTES; offset += MESSAGE_BYTES) {
		const struct shca_send_wqe wqe = {
			.opcode = SHCA_WR_WRITE,
			.flags = SHCA_SEND_SIGNALED,
			.num_sge = 1,
			.remote = { .va = offset, .rkey = receiver.region->key.value },
			.sge[0] = { offset, MESSAGE_BYTES, sender.region->key.value },
		};

		sim_post_send(sender.qp, &wqe);
		sim_qp_run_later(sender.qp, 0);
	}
}

static void take_turn(struct side *side, u32 writes)
{
	double start = now();

	post_writes(writes);
	for (u32 i = 0; i < side->waiting; i++)
		sim_adapter_receive(side->qp->adapter, side->frames[i].bytes, side->frames[i].size);
	side->waiting = 0;
	sim_clock_advance(TURN_NS);
	side->seconds += now() - start;
}

/* Every word differs from the last round's. Filling and comparing are not timed. */
static void move_region(void)
{
	static u64 sent[REGION_BYTES / sizeof(u64)], arrived[REGION_BYTES / sizeof(u64)], next;

	for (size_t i = 0; i < REGION_BYTES / sizeof(u64); i++)
		sent[i] = ++next * 0x9e3779b97f4a7c15;
	sim_key_write(sender.region, 0, sent, REGION_BYTES);
	sender.completed = 0;
	take_turn(&sender, SIM_QUEUE_DEPTH);
	while (sender.completed < SIM_QUEUE_DEPTH) {
		take_turn(&receiver, 0);
		take_turn(&sender, 0);
	}
	sim_key_read(receiver.region, 0, arrived, REGION_BYTES);
	if (memcmp(sent, arrived, REGION_BYTES) != 0)
		errx(EXIT_FAILURE, "the data arrived changed");
}

int main(int argc, char **argv)
{
	double seconds = argc == 2 ? strtod(argv[1], NULL) / 1000 : 0;
	double gib = 0;

	if (!(seconds > 0))
		errx(EXIT_FAILURE, "usage: engine MILLISECONDS");
	sim_world_reset(0);
	set_up(&sender, 1, &receiver, 2);
	set_up(&receiver, 2, &sender, 1);

	/* The first round faults the pages in. */
	move_region();
	sender.seconds = 0;
	receiver.seconds = 0;
	while (sender.seconds + receiver.seconds < seconds) {
		move_region();
		gib += (double)REGION_BYTES / (1 << 30);
	}
	printf("sender: %.3f\nreceiver: %.3f\n", gib / sender.seconds, gib / receiver.seconds);
	return EXIT_SUCCESS;
}
