/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A spin lock that costs no atomic instruction while only one thread can want it. */
#ifndef SHCA_LOCK_H
#define SHCA_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/single_threaded.h>

#define SHCA_SPINS_BEFORE_YIELD 128

struct shca_lock {
	atomic_bool held;
	bool one_thread; /* the application has promised so */
};

/* The holder may be waiting for this CPU, or be in a system call. */
static __attribute__((cold, noinline, unused)) void shca_lock_contended(struct shca_lock *lock)
{
	unsigned int spins = 0;

	do {
		while (atomic_load_explicit(&lock->held, memory_order_relaxed))
			if (++spins > SHCA_SPINS_BEFORE_YIELD)
				sched_yield();
	} while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire));
}

static inline void shca_lock(struct shca_lock *lock)
{
	/* It is still marked, since the holder can start a thread before ibv_wr_complete(). */
	if (__libc_single_threaded || lock->one_thread)
		atomic_store_explicit(&lock->held, true, memory_order_relaxed);
	else if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
		shca_lock_contended(lock);
}

static inline void shca_unlock(struct shca_lock *lock)
{
	atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
