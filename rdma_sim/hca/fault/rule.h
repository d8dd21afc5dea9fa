/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fault rules, as docs/faults.md describes them. The host lets one caller at a time in. */
#ifndef SHCA_FAULT_RULE_H
#define SHCA_FAULT_RULE_H

#include "hca/types.h"

#define SHCA_MAX_FAULTS	      16
#define SHCA_FAULT_TEXT_BYTES 128

enum shca_fault_action {
	/* What happens to a packet */
	SHCA_FAULT_DROP,
	SHCA_FAULT_DELAY,
	SHCA_FAULT_DUPLICATE,
	SHCA_FAULT_REORDER,
	SHCA_FAULT_CORRUPT,
	SHCA_FAULT_ECN,
	/* How an RC responder answers a request */
	SHCA_FAULT_RNR,
	SHCA_FAULT_NAK,
	/* Mishaps, which a packet sets off, or else the rule itself */
	SHCA_FAULT_FAIL_QP,
	SHCA_FAULT_OVERFLOW_CQ,
	SHCA_FAULT_FLAP_PORT,
	SHCA_FAULT_FAIL_DEVICE,
	/* A verb's error */
	SHCA_FAULT_FAIL,
	SHCA_FAULT_ACTIONS,
};

enum shca_fault_key {
	/* Selectors, which a rule compares with an occasion */
	SHCA_FAULT_QP,
	SHCA_FAULT_DIRECTION,
	SHCA_FAULT_OPCODE,
	SHCA_FAULT_PSN,
	SHCA_FAULT_MAD,
	SHCA_FAULT_VERB,
	SHCA_FAULT_SELECTORS,
	/* Triggers, which choose among the matches */
	SHCA_FAULT_NTH = SHCA_FAULT_SELECTORS,
	SHCA_FAULT_AFTER,
	SHCA_FAULT_PERCENT,
	SHCA_FAULT_SEED,
	/* How long the effect lasts */
	SHCA_FAULT_MS,
	SHCA_FAULT_KEYS,
};

/* Values of selectors */
#define SHCA_FAULT_ANY_CLASS 0x100

enum shca_fault_direction {
	SHCA_FAULT_RX,
	SHCA_FAULT_TX
};

/* Families of opcodes, numbered after the opcodes themselves */
enum shca_fault_family {
	SHCA_FAULT_SENDS = 0x100,
	SHCA_FAULT_WRITES,
	SHCA_FAULT_READS,
	SHCA_FAULT_ATOMICS,
	SHCA_FAULT_RESPONSES,
	SHCA_FAULT_ACKS,
};

/* clang-format off */
#define SHCA_FAULT_VERBS(X)							\
	X(OPEN_DEVICE, open_device)						\
	X(ALLOC_PD, alloc_pd)		X(DEALLOC_PD, dealloc_pd)		\
	X(REG_MR, reg_mr)		X(DEREG_MR, dereg_mr)			\
	X(ALLOC_MW, alloc_mw)		X(CREATE_AH, create_ah)			\
	X(CREATE_CQ, create_cq)		X(RESIZE_CQ, resize_cq)			\
	X(DESTROY_CQ, destroy_cq)	X(CREATE_QP, create_qp)			\
	X(MODIFY_QP, modify_qp)		X(DESTROY_QP, destroy_qp)		\
	X(CREATE_SRQ, create_srq)	X(MODIFY_SRQ, modify_srq)		\
	X(DESTROY_SRQ, destroy_srq)	X(ATTACH_MCAST, attach_mcast)

#define SHCA_FAULT_VERB_ID(id, name) SHCA_FAULT_##id,

enum shca_fault_verb {
	SHCA_FAULT_VERBS(SHCA_FAULT_VERB_ID)
};

/* clang-format on */

/* What the host is to do, by all the rules that have hit. */
struct shca_fate {
	u32 actions; /* a bit for each */
	u32 hold_ms; /* the longest that a delayed or reordered packet waits */
	u32 flap_ms;
};

struct shca_fault_rule {
	enum shca_fault_action action;
	u32 given; /* a bit for each key */
	u32 values[SHCA_FAULT_KEYS];
	u64 matches;
	u64 hits;
	char text[SHCA_FAULT_TEXT_BYTES];
};

struct shca_faults {
	u32 count;
	struct shca_fault_rule rules[SHCA_MAX_FAULTS];
};

/* The one question that may be asked without entering the table. */
static inline bool shca_faults_armed(const struct shca_faults *faults)
{
	return READ_ONCE(faults->count);
}

/* These two return NULL, or why the rule is refused. */
const char *shca_fault_parse(struct shca_fault_rule *rule, const char *text, size_t length);
const char *shca_faults_add(struct shca_faults *faults, const struct shca_fault_rule *rule);
void shca_faults_clear(struct shca_faults *faults);

/* A mishap that no packet is to set off. The host brings it about when it has added the rule. */
bool shca_fault_is_immediate(const struct shca_fault_rule *rule);

/*
 * Every rule counts each occasion that it selects, so that none depends on another. A packet runs
 * from its BTH on, and @qpn is this end's.
 */
struct shca_fate shca_faults_judge(struct shca_faults *faults, enum shca_fault_direction direction,
				   u32 qpn, const u8 *bytes, u32 size);
bool shca_faults_fail(struct shca_faults *faults, enum shca_fault_verb verb);

#endif
