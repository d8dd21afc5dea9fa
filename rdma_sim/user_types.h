/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the engine uses of the kernel's vocabulary, for its hosts in user space. */
#ifndef SHCA_USER_TYPES_H
#define SHCA_USER_TYPES_H

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

#define __aligned(n)			__attribute__((__aligned__(n)))
#define BIT(n)				(1UL << (n))
#define ARRAY_SIZE(a)			(sizeof(a) / sizeof(*(a)))
#define DIV_ROUND_UP(n, d)		(((n) + (d)-1) / (d))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#define sizeof_field(type, member)	sizeof(((type *)0)->member)
#define min_t(type, a, b)		((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b)		((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define READ_ONCE(x)			__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)		__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define cmpxchg64(ptr, old, value)	__sync_val_compare_and_swap(ptr, old, value)
#define smp_mb()			__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define smp_wmb()			__atomic_thread_fence(__ATOMIC_RELEASE)

#define SHCA_UNALIGNED(order, bits)                                        \
	static inline u##bits get_unaligned_##order##bits(const void *p)   \
	{                                                                  \
		u##bits v;                                                 \
		memcpy(&v, p, sizeof(v));                                  \
		return order##bits##toh(v);                                \
	}                                                                  \
	static inline void put_unaligned_##order##bits(u##bits v, void *p) \
	{                                                                  \
		v = hto##order##bits(v);                                   \
		memcpy(p, &v, sizeof(v));                                  \
	}

SHCA_UNALIGNED(be, 16)
SHCA_UNALIGNED(be, 32)
SHCA_UNALIGNED(be, 64)
SHCA_UNALIGNED(le, 32)

#endif
