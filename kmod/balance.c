// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Work stays on the CPU where it arises, unless that CPU is busy with another QP's bulk transfer.
 * So both ends of a veth pair, or many QPs behind one interrupt, get a CPU each. All that is kept
 * here is a hint: a QP may be served anywhere.
 */
#include "kmod/balance.h"

#include <linux/sched/isolation.h>

#include "kmod/qp.h"

#define BULK_PACKETS 8 /* outweigh the interrupt that moves a QP to another CPU */
#define LEAST_CROWD  8

/* The QPs are only compared, and may be gone. Times are in jiffies. */
struct load {
	const void *bulk_qp;
	unsigned long bulk_time;

	/* A crowd is hasty doorbells in a row, each of another QP than the last. */
	const void *rung_qp;
	u32 crowd;
	unsigned long crowd_time;
};

static DEFINE_PER_CPU_ALIGNED(struct load, loads);

static bool is_recent(unsigned long time)
{
	return jiffies - time <= 1;
}

static void note_bulk(struct load *load, const struct shca_kqp *qp)
{
	load->bulk_qp = qp;
	WRITE_ONCE(load->bulk_time, jiffies);
}

void shca_balance_note_turn(struct shca_kqp *qp, u32 packets)
{
	if (packets < BULK_PACKETS)
		return;
	qp->bulk_cpu = smp_processor_id();
	qp->bulk_time = jiffies;
	note_bulk(this_cpu_ptr(&loads), qp);
}

/* Requests spread over many QPs cannot share a bundle, but another CPU can take their far end. */
void shca_balance_note_doorbell(const struct shca_kqp *qp, bool hastily)
{
	struct load *load = this_cpu_ptr(&loads);

	load->crowd = hastily && load->rung_qp != qp ? load->crowd + 1 : 0;
	load->rung_qp = qp;
	if (load->crowd >= LEAST_CROWD) {
		load->crowd_time = jiffies;
		note_bulk(load, NULL);
	}
}

/* Another CPU of this node that may be disturbed, and is without bulk work if any is. */
static int choose_other(int own)
{
	int cpu, chosen = own;

	for_each_cpu_wrap(cpu, cpumask_of_node(cpu_to_node(own)), own) {
		if (cpu == own || !housekeeping_cpu(cpu, HK_TYPE_DOMAIN))
			continue;
		if (!is_recent(READ_ONCE(per_cpu_ptr(&loads, cpu)->bulk_time)))
			return cpu;
		if (chosen == own)
			chosen = cpu;
	}
	return chosen;
}

int shca_balance_choose(const struct shca_kqp *qp, u32 packets)
{
	const struct load *load = this_cpu_ptr(&loads);
	int own = smp_processor_id();

	/* There, no cross-CPU call may raise a softirq. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return own;
	/* Only RC moves: nothing would keep an unreliable sender from outrunning its receiver. */
	if (!is_recent(load->bulk_time) || load->bulk_qp == qp || qp->hca.service != SHCA_RC)
		return own;
	if (is_recent(qp->bulk_time))
		return qp->bulk_cpu != own ? qp->bulk_cpu : choose_other(own);
	return packets >= (is_recent(load->crowd_time) ? 1 : BULK_PACKETS) ? choose_other(own) :
									     own;
}
