/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue that the device shares, of which the provider is either the producer or the consumer.
 * It keeps its own index, and reads the device's only when it has used up what it knew to be
 * there, so that a cache line seldom moves between the two.
 */
#ifndef SHCA_PROVIDER_RING_H
#define SHCA_PROVIDER_RING_H

#include "provider/copy.h"
#include "provider/lock.h"
#include "provider/provider.h"

struct shca_ring {
	struct shca_lock lock; /* for all below */
	struct rxe_queue_buf *buf;
	uint32_t mask; /* also the capacity: one slot always stays empty */
	uint32_t slot_shift;
	uint32_t index;	    /* the provider's own, running free */
	uint32_t available; /* slots from there on that are known to be the provider's */
	uint32_t bytes;
	int error; /* why the ring is not mapped */
};

/*
 * Maps the ring at @place instead of the present one, which the device has left. After a failure
 * the ring has no slots. The provider's index starts at 0.
 */
int shca_ring_map(struct shca_ring *ring, struct ibv_context *context, const struct mminfo *place);
void shca_ring_unmap(struct shca_ring *ring);

static inline void *shca_ring_slot_at(const struct shca_ring *ring, uint32_t index)
{
	return ring->buf->data + ((size_t)(index & ring->mask) << ring->slot_shift);
}

static inline void *shca_ring_slot(const struct shca_ring *ring)
{
	return shca_ring_slot_at(ring, ring->index);
}

static inline void shca_ring_advance(struct shca_ring *ring)
{
	ring->index++;
	ring->available--;
}

/* For a work queue. Even when it is full, the device does not read shca_ring_slot(). */
static inline bool shca_ring_has_room(struct shca_ring *ring)
{
	if (!ring->available) {
		/* Slots are rewritten after the index that gave them back. */
		uint32_t consumer = __atomic_load_n(&ring->buf->consumer_index, __ATOMIC_ACQUIRE);

		ring->available = (consumer - ring->index - 1) & ring->mask;
	}
	return ring->available;
}

static inline void shca_ring_publish(struct shca_ring *ring)
{
	__atomic_store_n(&ring->buf->producer_index, ring->index & ring->mask, __ATOMIC_RELEASE);
}

/* Forgets what has not been published. */
static inline void shca_ring_rewind(struct shca_ring *ring)
{
	ring->index = ring->buf->producer_index;
	ring->available = 0;
}

/* For a CQ: how many of @wanted entries are there. */
static inline uint32_t shca_ring_filled(struct shca_ring *ring, uint32_t wanted)
{
	if (ring->available < wanted) {
		/* Entries are read after the index that published them. */
		uint32_t producer = __atomic_load_n(&ring->buf->producer_index, __ATOMIC_ACQUIRE);

		ring->available = (producer - ring->index) & ring->mask;
	}
	return ring->available < wanted ? ring->available : wanted;
}

static inline void shca_ring_give_back(struct shca_ring *ring)
{
	__atomic_store_n(&ring->buf->consumer_index, ring->index & ring->mask, __ATOMIC_RELEASE);
}

/* The device adds up the lengths itself. */
static inline void shca_write_sges(struct rxe_dma_info *dma, const struct ibv_sge *list,
				   uint32_t count)
{
	static_assert(sizeof(*list) == sizeof(*dma->sge), "scatter entries differ");

	dma->num_sge = count;
	shca_copy_words(dma->sge, list, count * (sizeof(*list) / sizeof(shca_word)));
}

#endif
