/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue in the format of rdma_user_rxe.h, which a process may share. The device is either its
 * producer or its consumer. It keeps that index and the geometry to itself, and trusts nothing
 * that it reads from the ring.
 */
#ifndef SHCA_RING_H
#define SHCA_RING_H

#include <rdma/rdma_user_rxe.h>

#include "kmod/context.h"

struct shca_ring {
	struct rxe_queue_buf *buf;
	u32 mask; /* also the capacity: one slot always stays empty */
	u32 slot_shift;
	u32 index; /* the device's own, running free */

	size_t bytes;
	struct shca_context *context; /* NULL for a kernel consumer's */
	u32 page_offset;
	struct user_struct *payer;
	struct list_head unpaid; /* once destroyed, while a process may still map it */
};

/* Room for at least @entries. A user's ring counts against RLIMIT_MEMLOCK. */
struct shca_ring *shca_ring_create(struct shca_context *context, u32 entries, u32 entry_bytes);
/* Only the memory, zeroed, for a process to map at @page_offset. */
struct shca_ring *shca_ring_create_blank(struct shca_context *context, size_t bytes,
					 u32 page_offset);
void shca_ring_destroy(struct shca_ring *ring);
int shca_ring_mmap(struct shca_context *context, struct vm_area_struct *vma);
void shca_rings_exit(void);

static inline struct mminfo shca_ring_mminfo(const struct shca_ring *ring)
{
	return (struct mminfo){
		.offset = ring ? (u64)ring->page_offset << PAGE_SHIFT : 0,
		.size = ring ? ring->bytes : 0,
	};
}

static inline void *shca_ring_slot(const struct shca_ring *ring, u32 index)
{
	return ring->buf->data + ((size_t)(index & ring->mask) << ring->slot_shift);
}

static inline u32 shca_ring_producer(const struct shca_ring *ring)
{
	/* Entries are read after the index that published them. */
	return smp_load_acquire(&ring->buf->producer_index);
}

static inline u32 shca_ring_consumer(const struct shca_ring *ring)
{
	/* Slots are rewritten after the index that gave them back. */
	return smp_load_acquire(&ring->buf->consumer_index);
}

static inline void shca_ring_set_producer(struct shca_ring *ring, u32 index)
{
	/* Pairs with shca_ring_producer() and its twin in user space. */
	smp_store_release(&ring->buf->producer_index, index & ring->mask);
}

static inline void shca_ring_set_consumer(struct shca_ring *ring, u32 index)
{
	/* Pairs with shca_ring_consumer() and its twin in user space. */
	smp_store_release(&ring->buf->consumer_index, index & ring->mask);
}

/* For a work queue, which the device consumes */
static inline u32 shca_ring_posted(const struct shca_ring *ring)
{
	return (shca_ring_producer(ring) - ring->index) & ring->mask;
}

static inline void shca_ring_consume(struct shca_ring *ring, u32 count)
{
	ring->index += count;
	shca_ring_set_consumer(ring, ring->index);
}

/* The slot for a kernel consumer's next work request, or NULL if the queue is full. */
static inline void *shca_ring_vacancy(const struct shca_ring *ring)
{
	u32 producer = ring->buf->producer_index;

	if (((producer + 1) & ring->mask) == shca_ring_consumer(ring))
		return NULL;
	return shca_ring_slot(ring, producer);
}

static inline void shca_ring_post(struct shca_ring *ring)
{
	shca_ring_set_producer(ring, ring->buf->producer_index + 1);
}

/* Copies @count entries, from @first on, to the start of the empty ring @to. */
void shca_ring_copy(struct shca_ring *to, const struct shca_ring *from, u32 first, u32 count);

#endif
