/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What went wrong, with the values that show it, and a journal of the latest such reports. */
#ifndef SHCA_REPORT_H
#define SHCA_REPORT_H

#include "hca/counters.h"
#include "hca/types.h"

#define SHCA_JOURNAL_ENTRIES 32
#define SHCA_SENTENCE_BYTES  200

enum shca_subject {
	SHCA_PORT_DROPPED,
	SHCA_QP_DROPPED, /* a packet of which nothing more is known */
	SHCA_QP_REFUSED,
	SHCA_QP_ABANDONED, /* one of its own work requests */
	SHCA_QP_FAILED,
};

struct shca_report {
	enum shca_counter cause;
	enum shca_subject subject;
	u32 qpn;
	u32 key;
	const char *operation; /* with its article; lasts for ever */
	u64 length;	       /* of the operation, or zero if that says nothing */
	u64 addr;	       /* the remote one, likewise */
	/* What these two are depends on the cause; explain.c reads them. */
	u64 found;
	u64 wanted;
};

/* The name of a cause or a statistic. */
const char *shca_counter_name(enum shca_counter counter);
/* Writes one sentence, with no full stop. */
void shca_report_explain(const struct shca_report *report, char sentence[SHCA_SENTENCE_BYTES]);

struct shca_journal_entry {
	struct shca_report report; /* the first of its kind, which is nearest to the reason */
	u64 time;		   /* of the last */
	u64 count;
};

/* Newest first. The host lets one caller at a time in. All zeroes is an empty one. */
struct shca_journal {
	u32 count;
	u8 order[SHCA_JOURNAL_ENTRIES];
	struct shca_journal_entry entries[SHCA_JOURNAL_ENTRIES];
};

void shca_journal_add(struct shca_journal *journal, const struct shca_report *report, u64 time);

static inline const struct shca_journal_entry *shca_journal_at(const struct shca_journal *journal,
							       u32 age)
{
	return &journal->entries[journal->order[age]];
}

#endif
