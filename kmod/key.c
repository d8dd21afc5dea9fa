// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/key.h"

#include <linux/random.h>
#include <linux/rhashtable.h>

static const struct rhashtable_params table_params = {
	.head_offset = offsetof(struct shca_key_entry, node),
	.key_offset = offsetof(struct shca_key_entry, index),
	.key_len = sizeof(u32),
	.automatic_shrinking = true,
};

static struct shca_key_entry *to_entry(struct shca_key *key)
{
	return container_of(key, struct shca_key_entry, key);
}

static enum shca_object kind_of(const struct shca_key_entry *entry)
{
	return shca_key_is_window(&entry->key) ? SHCA_OBJECT_MW : SHCA_OBJECT_MR;
}

int shca_keys_init(struct shca_dev *dev)
{
	return rhashtable_init(&dev->keys, &table_params);
}

void shca_key_setup(struct shca_key_entry *entry, enum shca_key_type type, const struct ib_pd *pd)
{
	static struct lock_class_key window_class;

	entry->key.type = type;
	entry->key.pd = pd;
	rwlock_init(&entry->lock);
	if (shca_key_is_window(&entry->key))
		lockdep_set_class(&entry->lock, &window_class);
}

int shca_key_publish(struct shca_dev *dev, struct shca_key_entry *entry)
{
	int err;

	if (!shca_object_charge(&dev->ibdev, kind_of(entry)))
		return -ENOMEM;

	/* At most an eighth of the indices are ever in use. Zero is left for programs' mistakes. */
	do {
		entry->key.value = get_random_u32();
		entry->index = shca_key_index(entry->key.value);
		err = entry->index ? rhashtable_lookup_insert_fast(&dev->keys, &entry->node,
								   table_params) :
				     -EEXIST;
	} while (err == -EEXIST);

	if (err)
		shca_object_uncharge(&dev->ibdev, kind_of(entry));
	return err ? -ENOMEM : 0;
}

int shca_key_withdraw(struct shca_dev *dev, struct shca_key_entry *entry)
{
	bool dead;

	local_bh_disable();
	dead = shca_key_kill(&entry->key);
	local_bh_enable();
	if (!dead)
		return -EBUSY;
	rhashtable_remove_fast(&dev->keys, &entry->node, table_params);
	shca_object_uncharge(&dev->ibdev, kind_of(entry));
	return 0;
}

struct shca_key *shca_host_key_find(struct shca_port *port, u32 value)
{
	u32 index = shca_key_index(value);
	struct shca_key_entry *entry;

	entry = rhashtable_lookup(&shca_port_dev(port)->keys, &index, table_params);
	return entry ? &entry->key : NULL;
}

void shca_host_key_hold(struct shca_key *key, bool exclusive) __acquires(&to_entry(key)->lock)
{
	if (exclusive)
		write_lock(&to_entry(key)->lock);
	else
		read_lock(&to_entry(key)->lock);
}

void shca_host_key_release(struct shca_key *key, bool exclusive) __releases(&to_entry(key)->lock)
{
	if (exclusive)
		write_unlock(&to_entry(key)->lock);
	else
		read_unlock(&to_entry(key)->lock);
}
