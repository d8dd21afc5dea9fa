// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "provider/ring.h"

#include <sys/mman.h>

/* Always both full and empty, so posting and polling need not ask whether a ring is mapped. */
static struct rxe_queue_buf no_slots;

static void use(struct shca_ring *ring, struct rxe_queue_buf *buf, uint32_t bytes)
{
	ring->buf = buf;
	ring->bytes = bytes;
	ring->mask = buf->index_mask;
	ring->slot_shift = buf->log2_elem_size;
	ring->index = 0;
	ring->available = 0;
}

void shca_ring_unmap(struct shca_ring *ring)
{
	if (ring->bytes)
		munmap(ring->buf, ring->bytes);
	use(ring, &no_slots, 0);
}

int shca_ring_map(struct shca_ring *ring, struct ibv_context *context, const struct mminfo *place)
{
	void *buf;

	shca_ring_unmap(ring);
	buf = mmap(NULL, place->size, PROT_READ | PROT_WRITE, MAP_SHARED, context->cmd_fd,
		   (off_t)place->offset);
	ring->error = buf == MAP_FAILED ? errno : 0;
	if (!ring->error)
		use(ring, buf, place->size);
	return ring->error;
}
