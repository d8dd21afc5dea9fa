// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeping the latest reports, so that neither repeats nor mere consequences crowd out a reason. */
#include "hca/report/report.h"

static bool repeats(const struct shca_report *a, const struct shca_report *b)
{
	return a->cause == b->cause && a->qpn == b->qpn && a->subject == b->subject;
}

/* Loss and congestion cause these on healthy connections, and so does anyone on the network. */
static bool is_routine(const struct shca_report *report)
{
	return report->subject <= SHCA_QP_DROPPED || report->cause <= SHCA_NO_RECEIVE ||
	       report->cause == SHCA_FAULT_DROPPED || report->cause == SHCA_MEMORY_ABSENT;
}

/* In a full journal, the age of the entry to give up. Routine ones keep at least a quarter. */
static u32 least_wanted(const struct shca_journal *journal)
{
	u32 age, routine = 0, oldest[2] = {};

	for (age = 0; age < SHCA_JOURNAL_ENTRIES; age++) {
		bool minor = is_routine(&shca_journal_at(journal, age)->report);

		routine += minor;
		oldest[minor] = age;
	}
	return oldest[routine >= SHCA_JOURNAL_ENTRIES / 4];
}

void shca_journal_add(struct shca_journal *journal, const struct shca_report *report, u64 time)
{
	struct shca_journal_entry *entry;
	u32 age = 0;
	bool new;
	u8 slot;

	/* A flush follows from an error that has its own report, or from the user's own verb. */
	if (report->cause == SHCA_FLUSHED)
		return;

	while (age < journal->count && !repeats(&shca_journal_at(journal, age)->report, report))
		age++;
	new = age == journal->count;
	if (age == SHCA_JOURNAL_ENTRIES)
		age = least_wanted(journal);
	else if (new)
		journal->order[age] = journal->count++;

	slot = journal->order[age];
	memmove(journal->order + 1, journal->order, age);
	journal->order[0] = slot;
	entry = &journal->entries[slot];
	if (new)
		*entry = (struct shca_journal_entry){ .report = *report };
	entry->time = time;
	entry->count++;
}
