/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A copy of part of a process's page tables, which a softirq can read. */
#ifndef SHCA_MIRROR_H
#define SHCA_MIRROR_H

#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#define SHCA_MIRROR_BATCH 512 /* pages */

/* Pages are numbered by their virtual address. */
struct shca_mirror {
	struct mmu_interval_notifier notifier;
	struct mutex mutex;  /* for changing @pages */
	struct xarray pages; /* from @first on */
	unsigned long first;
	unsigned long last;
	rwlock_t *readers; /* held for as long as a page is in use */
};

int shca_mirror_init(struct shca_mirror *mirror, unsigned long start, unsigned long length,
		     rwlock_t *readers);
void shca_mirror_destroy(struct shca_mirror *mirror);
/* NULL if the page is absent. Needs @readers. */
u8 *shca_mirror_find(struct shca_mirror *mirror, unsigned long page, bool write);
/*
 * Faults @wanted pages in, and copies whichever others are present, up to a batch in all. Returns
 * how many pages it has looked at, which is fewer at the end of a mapping, or an error. Sleeps.
 */
long shca_mirror_fill(struct shca_mirror *mirror, unsigned long page, unsigned long wanted,
		      bool write);

#endif
