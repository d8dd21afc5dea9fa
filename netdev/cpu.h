/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The right to this CPU's share of the data path's state: its list of QPs, its batch, its pages
 * and its buffers. Turning bottom halves off gives that, except under PREEMPT_RT, where another
 * task can preempt this one and do the same.
 */
#ifndef SHCA_CPU_H
#define SHCA_CPU_H

#include <linux/bottom_half.h>

void shca_cpu_lock_rt(void);
void shca_cpu_unlock_rt(void);

/* These nest. Like local_bh_enable(), the last unlock may run softirqs. */
static inline void shca_cpu_lock(void)
{
	local_bh_disable();
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		shca_cpu_lock_rt();
}

static inline void shca_cpu_unlock(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		shca_cpu_unlock_rt();
	local_bh_enable();
}

#endif
