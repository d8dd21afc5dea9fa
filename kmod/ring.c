// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Allocating, charging for and mapping rings. */
#include "kmod/ring.h"

#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/vmalloc.h>

#include "hca/host.h"

#define REAP_DELAY (HZ / 4)

/*
 * A mapping keeps a ring's pages after the ring is destroyed, and has no callback of ours, since
 * it can outlive the module. So a charged ring waits here, still charged, until it is unmapped.
 */
static LIST_HEAD(unpaid);
static DEFINE_MUTEX(unpaid_mutex);
static void reap_later(struct work_struct *work);
static DECLARE_DELAYED_WORK(reaper, reap_later);

static void ring_free(struct shca_ring *ring)
{
	if (ring->payer) {
		atomic_long_sub(ring->bytes >> PAGE_SHIFT, &ring->payer->locked_vm);
		free_uid(ring->payer);
	}
	kvfree(ring->buf);
	kfree(ring);
}

static bool is_mapped(const struct shca_ring *ring)
{
	size_t offset;

	for (offset = 0; offset < ring->bytes; offset += PAGE_SIZE)
		if (page_ref_count(vmalloc_to_page((void *)ring->buf + offset)) > 1)
			return true;
	return false;
}

static void reap(bool all)
{
	struct shca_ring *ring, *next;

	mutex_lock(&unpaid_mutex);
	list_for_each_entry_safe(ring, next, &unpaid, unpaid) {
		if (all || !is_mapped(ring)) {
			list_del(&ring->unpaid);
			ring_free(ring);
		}
	}
	if (!list_empty(&unpaid))
		schedule_delayed_work(&reaper, REAP_DELAY);
	mutex_unlock(&unpaid_mutex);
}

static void reap_later(struct work_struct *work)
{
	reap(false);
}

static bool try_charge(struct user_struct *user, unsigned long pages)
{
	if (atomic_long_add_return(pages, &user->locked_vm) <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT)
		return true;
	atomic_long_sub(pages, &user->locked_vm);
	return false;
}

static bool charge(struct shca_ring *ring)
{
	if (capable(CAP_IPC_LOCK))
		return true;
	if (!try_charge(current_user(), ring->bytes >> PAGE_SHIFT)) {
		reap(false);
		if (!try_charge(current_user(), ring->bytes >> PAGE_SHIFT))
			return false;
	}
	ring->payer = get_current_user();
	return true;
}

/* A @page_offset of zero is one to be chosen. */
static int share(struct shca_ring *ring, u32 page_offset)
{
	ring->bytes = PAGE_ALIGN(ring->bytes);
	if (!charge(ring))
		return -ENOMEM;
	ring->buf = __vmalloc(ring->bytes, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!ring->buf)
		return -ENOMEM;
	return xa_alloc(&ring->context->rings, &ring->page_offset, ring,
			page_offset ? XA_LIMIT(page_offset, page_offset) : xa_limit_31b,
			GFP_KERNEL_ACCOUNT);
}

struct shca_ring *shca_ring_create_blank(struct shca_context *context, size_t bytes,
					 u32 page_offset)
{
	struct shca_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	int err = 0;

	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->context = context;
	ring->bytes = bytes;
	if (context)
		err = share(ring, page_offset);
	else
		ring->buf = kvzalloc(bytes, GFP_KERNEL | __GFP_NOWARN);
	if (err || !ring->buf) {
		ring_free(ring);
		return ERR_PTR(err ?: -ENOMEM);
	}
	return ring;
}

struct shca_ring *shca_ring_create(struct shca_context *context, u32 entries, u32 entry_bytes)
{
	size_t slots = roundup_pow_of_two(entries + 1);
	u32 slot_shift = order_base_2(entry_bytes);
	struct shca_ring *ring;

	ring = shca_ring_create_blank(context, sizeof(*ring->buf) + (slots << slot_shift), 0);
	if (IS_ERR(ring))
		return ring;
	ring->mask = slots - 1;
	ring->slot_shift = slot_shift;
	ring->buf->log2_elem_size = slot_shift;
	ring->buf->index_mask = ring->mask;
	return ring;
}

void shca_ring_destroy(struct shca_ring *ring)
{
	if (IS_ERR_OR_NULL(ring))
		return;
	if (ring->context) {
		mutex_lock(&ring->context->rings_mutex);
		xa_erase(&ring->context->rings, ring->page_offset);
		mutex_unlock(&ring->context->rings_mutex);
	}
	if (!ring->payer || !is_mapped(ring)) {
		ring_free(ring);
		return;
	}
	mutex_lock(&unpaid_mutex);
	list_add_tail(&ring->unpaid, &unpaid);
	schedule_delayed_work(&reaper, REAP_DELAY);
	mutex_unlock(&unpaid_mutex);
}

static int map_pages(const struct shca_ring *ring, struct vm_area_struct *vma)
{
	size_t offset, size = vma->vm_end - vma->vm_start;
	int err = 0;

	if (!ring || size > ring->bytes || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	for (offset = 0; offset < size && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page((void *)ring->buf + offset));
	return err;
}

int shca_ring_mmap(struct shca_context *context, struct vm_area_struct *vma)
{
	int err;

	mutex_lock(&context->rings_mutex);
	err = map_pages(xa_load(&context->rings, vma->vm_pgoff), vma);
	mutex_unlock(&context->rings_mutex);
	return err;
}

void shca_ring_copy(struct shca_ring *to, const struct shca_ring *from, u32 first, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		shca_host_copy(shca_ring_slot(to, i), shca_ring_slot(from, first + i),
			       BIT(from->slot_shift));
	shca_ring_set_producer(to, count);
}

void shca_rings_exit(void)
{
	reap(true);
	cancel_delayed_work_sync(&reaper);
}
