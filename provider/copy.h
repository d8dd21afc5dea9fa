/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Short copies into and out of rings, by words. An emulated CPU is slow at string and vector
 * instructions, and volatile keeps the compiler from bringing them back.
 */
#ifndef SHCA_COPY_H
#define SHCA_COPY_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t shca_word __attribute__((may_alias, aligned(1)));

static inline void shca_copy_words(void *to, const void *from, size_t words)
{
	volatile shca_word *out = to;
	const shca_word *in = from;

#pragma GCC unroll 2
	for (size_t i = 0; i < words; i++)
		out[i] = in[i];
}

static inline void shca_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	const size_t word = sizeof(shca_word);

	if (size < word) {
		for (size_t i = 0; i < size; i++)
			((volatile uint8_t *)to)[i] = from[i];
		return;
	}
	/* The last word may overlap the one before it. */
	shca_copy_words(to, from, (size - 1) / word);
	shca_copy_words(to + size - word, from + size - word, 1);
}

#endif
