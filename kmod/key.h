/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The device's table of memory keys. */
#ifndef SHCA_KMOD_KEY_H
#define SHCA_KMOD_KEY_H

#include "hca/memory/key.h"
#include "kmod/device.h"

/*
 * Order of death: shca_key_withdraw() waits out every access and lets none begin, so the pages
 * can go at once; the entry itself is freed after an RCU grace period.
 */
struct shca_key_entry {
	struct shca_key key;
	rwlock_t lock; /* what the engine calls holding the key */
	u32 index;
	struct rhash_head node;
};

void shca_key_setup(struct shca_key_entry *entry, enum shca_key_type type, const struct ib_pd *pd);
/* Gives @entry an unpredictable value. The caller has set the rest of entry->key. */
int shca_key_publish(struct shca_dev *dev, struct shca_key_entry *entry);
/* Fails with -EBUSY, changing nothing, while a window is bound to the key. */
int shca_key_withdraw(struct shca_dev *dev, struct shca_key_entry *entry);

int shca_keys_init(struct shca_dev *dev);

#endif
