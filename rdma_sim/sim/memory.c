// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/memory.h"

#include "sim/qp.h"
#include "sim/random.h"
#include "sim/world.h"

static struct hold {
	struct shca_key *key;
	bool exclusive;
} held_window, held_regions[2];

/* Small regions get small pages, so that they too have seams. */
static u32 choose_page_size(u32 length)
{
	u32 size = 16U << sim_below(9);

	while (size < length / 8)
		size *= 2;
	return size;
}

struct sim_key *sim_key_create(struct sim_adapter *adapter, enum shca_key_type type, u64 iova,
			       u32 length)
{
	u32 page_size = choose_page_size(length);
	u32 i, lead = iova % page_size;
	u32 pages = length ? DIV_ROUND_UP(lead + length, page_size) : 0;
	struct sim_key *key = sim_alloc(sizeof(*key) + pages * sizeof(*key->pages));

	/* Index zero stays empty, so that a key of zero names nothing. */
	sim_check(adapter->key_count + 1 < SIM_MAX_KEYS);
	adapter->keys[++adapter->key_count] = key;
	key->key = (struct shca_key){
		.type = type,
		.state = type == SHCA_KEY_REGION ? SHCA_KEY_VALID : SHCA_KEY_FREE,
		.pd = adapter,
		.value = adapter->key_count << 8 | sim_below(256),
		.access = type == SHCA_KEY_REGION ? SIM_ALL_ACCESS : 0,
		.iova = iova,
		.length = length,
	};
	key->page_size = page_size;
	key->lead = lead;
	for (i = 0; i < pages; i++)
		key->pages[i].bytes =
			sim_alloc(min_t(u32, page_size, lead + length - i * page_size));
	if (pages && sim_chance(adapter->quirks.absent))
		key->pages[sim_below(pages)].absent = true;
	return key;
}

struct sim_key *sim_key_find(const struct sim_adapter *adapter, u32 value)
{
	return shca_key_index(value) < SIM_MAX_KEYS ? adapter->keys[shca_key_index(value)] : NULL;
}

static struct sim_page *locate(struct sim_key *region, u64 offset, u32 *size, u8 **bytes)
{
	u32 within = (region->lead + offset) % region->page_size;
	struct sim_page *page;

	sim_check(*size && offset < region->key.length && *size <= region->key.length - offset);
	page = &region->pages[(region->lead + offset) / region->page_size];
	*size = min_t(u32, *size, region->page_size - within);
	*bytes = page->bytes + within;
	return page;
}

static void copy(struct sim_key *region, u64 addr, u8 *to, const u8 *from, u32 length)
{
	u32 done, size;
	u8 *bytes;

	for (done = 0; done < length; done += size) {
		size = length - done;
		locate(region, addr - region->key.iova + done, &size, &bytes);
		if (to)
			memcpy(to + done, bytes, size);
		else if (from)
			memcpy(bytes, from + done, size);
	}
}

void sim_key_write(struct sim_key *region, u64 addr, const void *from, u32 length)
{
	copy(region, addr, NULL, from, length);
}

void sim_key_read(struct sim_key *region, u64 addr, void *to, u32 length)
{
	copy(region, addr, to, NULL, length);
}

bool sim_keys_are_held(void)
{
	return held_window.key || held_regions[0].key;
}

struct shca_key *shca_host_key_find(struct shca_port *port, u32 value)
{
	struct sim_key *key = sim_key_find(sim_adapter_of(port), value);

	return key ? &key->key : NULL;
}

/* The rules are those of host.h. Keys are let go in the reverse order. */
void shca_host_key_hold(struct shca_key *key, bool exclusive)
{
	struct hold *hold = shca_key_is_window(key) ? &held_window : held_regions;

	if (held_regions[0].key) {
		sim_check(hold == held_regions && !exclusive && !hold->exclusive);
		hold++;
	}
	sim_check(!hold->key);
	*hold = (struct hold){ key, exclusive };
}

void shca_host_key_release(struct shca_key *key, bool exclusive)
{
	struct hold *hold = shca_key_is_window(key) ? &held_window :
						      &held_regions[!!held_regions[1].key];

	sim_check(hold->key == key && hold->exclusive == exclusive);
	hold->key = NULL;
}

enum shca_mapping shca_host_key_map(struct shca_qp *qp, struct shca_key *region, u64 offset,
				    bool write, u32 *size, u8 **bytes)
{
	struct sim_page *page;

	sim_check(!write || region->access);
	sim_check(held_regions[0].key == region || held_regions[1].key == region);
	sim_check(region->state == SHCA_KEY_VALID);
	page = locate(container_of(region, struct sim_key, key), offset, size, bytes);
	if (page->unmappable)
		return SHCA_UNMAPPABLE;
	if (page->absent) {
		page->absent = false;
		page->arrives = sim_now() + sim_between(SIM_US, 500 * SIM_US);
	}
	if (sim_now() >= page->arrives)
		return SHCA_MAPPED;

	*bytes = NULL;
	sim_qp_run_later(sim_qp_of(qp), page->arrives - sim_now());
	return SHCA_ABSENT;
}
