// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/cpu.h"

#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

/* Under PREEMPT_RT this uses spinlock_t, and older kernels' does not declare it. */
#include <linux/local_lock.h>

#ifdef CONFIG_PREEMPT_RT

struct claim {
	local_lock_t lock;
	struct task_struct *holder;
	u32 depth;
};

static DEFINE_PER_CPU(struct claim, claims) = { .lock = INIT_LOCAL_LOCK(lock) };

/* With bottom halves off, the task stays on its CPU. */
void shca_cpu_lock_rt(void)
{
	if (this_cpu_read(claims.holder) != current) {
		local_lock(&claims.lock);
		this_cpu_write(claims.holder, current);
	}
	this_cpu_inc(claims.depth);
}

void shca_cpu_unlock_rt(void)
{
	if (this_cpu_dec_return(claims.depth))
		return;
	this_cpu_write(claims.holder, NULL);
	local_unlock(&claims.lock);
}

#endif
