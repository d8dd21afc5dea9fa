/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Each file in this folder covers one subject and exports its list of cases. */
#ifndef VERBS_CASES_H
#define VERBS_CASES_H

#include "../support/request.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* With @rows, the case runs once per row. A row begins with its name. */
struct verbs_case {
	const char *name;
	void (*run)(struct pair *p);
	const void *rows;
	size_t row_size;
	size_t row_count;
};

#define CASE(function)                               \
	{                                            \
		.name = #function, .run = (function) \
	}
#define CASE_PER_ROW(function, table)                                      \
	{                                                                  \
		.name = #function, .run = (function), .rows = (table),     \
		.row_size = sizeof(*(table)), .row_count = COUNT_OF(table) \
	}

/* A row for the cases that vary only by transport and opcode. */
struct operation {
	const char *name;
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
};

extern const struct verbs_case atomic_cases[];
extern const struct verbs_case bad_request_cases[];
extern const struct verbs_case clock_cases[];
extern const struct verbs_case completion_cases[];
extern const struct verbs_case datagram_cases[];
extern const struct verbs_case domain_cases[];
extern const struct verbs_case doorbell_cases[];
extern const struct verbs_case foreign_memory_cases[];
extern const struct verbs_case huge_cases[];
extern const struct verbs_case limit_cases[];
extern const struct verbs_case multicast_cases[];
extern const struct verbs_case paging_cases[];
extern const struct verbs_case placement_cases[];
extern const struct verbs_case posting_cases[];
extern const struct verbs_case protection_cases[];
extern const struct verbs_case provider_cases[];
extern const struct verbs_case reliability_cases[];
extern const struct verbs_case residue_cases[];
extern const struct verbs_case srq_cases[];
extern const struct verbs_case state_cases[];
extern const struct verbs_case stream_cases[];
extern const struct verbs_case transfer_cases[];
extern const struct verbs_case window_cases[];
extern const struct verbs_case xrc_cases[];

#endif
