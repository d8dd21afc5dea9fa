// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/mirror.h"

#include <linux/hmm.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

/* An entry is a page frame number, and below it this bit. */
#define WRITABLE 1UL

static struct page *page_of(void *entry)
{
	return pfn_to_page(xa_to_value(entry) >> 1);
}

u8 *shca_mirror_find(struct shca_mirror *mirror, unsigned long page, bool write)
{
	void *entry = xa_load(&mirror->pages, page - mirror->first);

	if (!entry || (write && !(xa_to_value(entry) & WRITABLE)))
		return NULL;
	return page_address(page_of(entry));
}

/* Needs the mutex, which keeps the pages from going: their invalidation waits for it. */
static void forget(struct shca_mirror *mirror, unsigned long first, unsigned long last)
{
	bool found = false;
	unsigned long index;
	void *entry;

	xa_for_each_range(&mirror->pages, index, entry, first - mirror->first,
			  last - mirror->first) {
		xa_erase(&mirror->pages, index);
		/* The device writes past the process's page tables, which may stay clean. */
		if (xa_to_value(entry) & WRITABLE)
			set_page_dirty(compound_head(page_of(entry)));
		found = true;
	}
	if (found) {
		write_lock_bh(mirror->readers);
		write_unlock_bh(mirror->readers);
	}
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct shca_mirror *mirror = container_of(notifier, struct shca_mirror, notifier);

	if (mmu_notifier_range_blockable(range))
		mutex_lock(&mirror->mutex);
	else if (!mutex_trylock(&mirror->mutex))
		return false;
	mmu_interval_set_seq(notifier, sequence);
	forget(mirror, max(PFN_DOWN(range->start), mirror->first),
	       min(PFN_DOWN(range->end - 1), mirror->last));
	mutex_unlock(&mirror->mutex);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

int shca_mirror_init(struct shca_mirror *mirror, unsigned long start, unsigned long length,
		     rwlock_t *readers)
{
	if (!length || start + length - 1 < start)
		return -EINVAL;
	mutex_init(&mirror->mutex);
	xa_init_flags(&mirror->pages, XA_FLAGS_ACCOUNT);
	mirror->first = PFN_DOWN(start);
	mirror->last = PFN_DOWN(start + length - 1);
	mirror->readers = readers;
	return mmu_interval_notifier_insert(&mirror->notifier, current->mm, start, length,
					    &notifier_ops);
}

void shca_mirror_destroy(struct shca_mirror *mirror)
{
	mutex_lock(&mirror->mutex);
	forget(mirror, mirror->first, mirror->last);
	mutex_unlock(&mirror->mutex);
	mmu_interval_notifier_remove(&mirror->notifier);
	xa_destroy(&mirror->pages);
	mutex_destroy(&mirror->mutex);
}

static unsigned long pages_in(const struct hmm_range *range)
{
	return PFN_DOWN(range->end - range->start);
}

static int fault_in(struct hmm_range range, unsigned long wanted, bool write)
{
	range.end = range.start + (min(wanted, pages_in(&range)) << PAGE_SHIFT);
	range.default_flags = HMM_PFN_REQ_FAULT | (write ? HMM_PFN_REQ_WRITE : 0);
	return wanted ? hmm_range_fault(&range) : 0;
}

/*
 * Reads the page tables, and ends @range where its first page's mapping does. One pass would not
 * do: after the first absent page it faults in all the rest.
 */
static int walk(struct shca_mirror *mirror, struct hmm_range *range, unsigned long wanted,
		bool write)
{
	struct mm_struct *mm = mirror->notifier.mm;
	struct vm_area_struct *vma;
	int err = -EFAULT;

	range->notifier_seq = mmu_interval_read_begin(&mirror->notifier);
	mmap_read_lock(mm);
	vma = vma_lookup(mm, range->start);
	if (vma) {
		range->end = min(range->end, vma->vm_end);
		err = fault_in(*range, wanted, write) ?: hmm_range_fault(range);
	}
	mmap_read_unlock(mm);
	return err;
}

/* Secret memory is in the process's page tables, but not in the kernel's. */
static bool is_usable(unsigned long pfn)
{
	struct page *page = hmm_pfn_to_page(pfn);
	u8 byte;

	return (pfn & HMM_PFN_VALID) && pfn_valid(pfn & ~HMM_PFN_FLAGS) &&
	       !is_zone_device_page(page) &&
	       !copy_from_kernel_nofault(&byte, page_address(page), sizeof(byte));
}

/* Reclaim invalidates, so nothing may be allocated under the mutex. */
static int copy(struct shca_mirror *mirror, const struct hmm_range *range, bool wanted, bool write)
{
	unsigned long i, index = PFN_DOWN(range->start) - mirror->first;
	int err = 0;

	for (i = 0; i < pages_in(range) && !err; i++)
		if (range->hmm_pfns[i] & HMM_PFN_VALID)
			err = xa_reserve(&mirror->pages, index + i, GFP_KERNEL);

	mutex_lock(&mirror->mutex);
	if (!err && mmu_interval_read_retry(&mirror->notifier, range->notifier_seq))
		err = -EBUSY;
	if (!err && wanted && !is_usable(range->hmm_pfns[0]))
		err = -EFAULT;
	for (i = 0; i < pages_in(range) && !err; i++) {
		unsigned long pfn = range->hmm_pfns[i];
		bool writable = write && (pfn & HMM_PFN_WRITE);

		if ((writable || !xa_load(&mirror->pages, index + i)) && is_usable(pfn))
			err = xa_err(xa_store(&mirror->pages, index + i,
					      xa_mk_value((pfn & ~HMM_PFN_FLAGS) << 1 | writable),
					      GFP_NOWAIT | __GFP_NOWARN));
	}
	mutex_unlock(&mirror->mutex);
	return err;
}

long shca_mirror_fill(struct shca_mirror *mirror, unsigned long page, unsigned long wanted,
		      bool write)
{
	unsigned long count = min_t(unsigned long, mirror->last - page, SHCA_MIRROR_BATCH - 1) + 1;
	unsigned long deadline = jiffies + msecs_to_jiffies(HMM_RANGE_DEFAULT_TIMEOUT);
	struct hmm_range range = {
		.notifier = &mirror->notifier,
		.start = page << PAGE_SHIFT,
		.end = (page + count) << PAGE_SHIFT,
	};
	int err = -ENOMEM;

	if (!mmget_not_zero(mirror->notifier.mm))
		return -EFAULT;
	range.hmm_pfns = kmalloc_array(count, sizeof(*range.hmm_pfns), GFP_KERNEL);
	if (range.hmm_pfns) {
		do {
			err = walk(mirror, &range, wanted, write) ?:
				      copy(mirror, &range, wanted, write);
		} while (err == -EBUSY && time_is_after_jiffies(deadline));
	}
	kfree(range.hmm_pfns);
	/* The last reference could close the device's file here, and wait for this very fault. */
	mmput_async(mirror->notifier.mm);
	return err ?: (long)pages_in(&range);
}

#endif
