/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reads a fuzzer's input as a script. Past its end there are zeros. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include "hca/types.h"

struct input {
	const u8 *bytes;
	size_t left;
};

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static inline void take_bytes(struct input *input, void *to, size_t size)
{
	size_t present = min_t(size_t, size, input->left);

	memset(to, 0, size);
	if (present)
		memcpy(to, input->bytes, present);
	input->bytes += present;
	input->left -= present;
}

static inline u64 take(struct input *input, size_t size)
{
	u64 value = 0;

	take_bytes(input, &value, size);
	return le64toh(value);
}

/* Mostly small, so that a random script gets past the first check, but any value can come. */
static inline u64 take_number(struct input *input)
{
	u8 first = take(input, 1);

	if (first < 0xa0)
		return first;
	return first < 0xf0 ? (first - 0xa0) * 64ULL : take(input, first < 0xf8 ? 4 : 8);
}

/* Overwrites a few of the bytes. */
static inline void take_edits(struct input *input, void *bytes, u32 size)
{
	u32 edits = take(input, 1) % 8;

	while (edits--) {
		u32 offset = take(input, size > 256 ? 2 : 1) % size;

		((u8 *)bytes)[offset] = take(input, 1);
	}
}

#endif
