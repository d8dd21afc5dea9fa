/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions and windows, and the rules for using them. */
#ifndef SHCA_KEY_H
#define SHCA_KEY_H

#include "hca/host.h"

enum shca_access {
	SHCA_ACCESS_LOCAL_WRITE = BIT(0),
	SHCA_ACCESS_REMOTE_WRITE = BIT(1),
	SHCA_ACCESS_REMOTE_READ = BIT(2),
	SHCA_ACCESS_REMOTE_ATOMIC = BIT(3),
	SHCA_ACCESS_BIND = BIT(4),
	SHCA_ACCESS_ZERO_BASED = BIT(5),
	SHCA_ACCESS_FLUSH_GLOBAL = BIT(8),
	SHCA_ACCESS_FLUSH_PERSISTENT = BIT(9),
};

enum shca_key_type {
	SHCA_KEY_REGION,
	SHCA_KEY_FAST_REGION,
	SHCA_KEY_WINDOW_1,
	SHCA_KEY_WINDOW_2,
};

enum shca_key_state {
	SHCA_KEY_FREE, /* allocated, but giving no access */
	SHCA_KEY_VALID,
	SHCA_KEY_DEAD,
};

/* @type, the index in @value and all but a plain region's @pd never change. Else hold the key. */
struct shca_key {
	enum shca_key_type type;
	enum shca_key_state state;
	const void *pd;
	u32 value; /* as L_Key and as R_Key: 24 bits of index, 8 of variant */
	u32 access;
	u64 iova;
	u64 length;
	u32 windows; /* bound to this region, which cannot die before they leave */
	/* Windows only */
	u32 qpn;
	struct shca_key *region;
	u64 region_offset;
};

static inline u32 shca_key_index(u32 value)
{
	return value >> 8;
}

static inline bool shca_key_is_window(const struct shca_key *key)
{
	return key->type >= SHCA_KEY_WINDOW_1;
}

/* One use of memory. It is local unless @access has a remote or flush right in it. */
struct shca_claim {
	const void *pd;
	u64 addr;
	u32 length;
	u32 key;
	u32 access;
};

/* A claim that was granted: the keys stay held until shca_key_close(). */
struct shca_grant {
	struct shca_key *window;
	struct shca_key *region;
	u64 offset;
};

static inline bool shca_claim_is_remote(const struct shca_claim *claim)
{
	return claim->access & ~SHCA_ACCESS_LOCAL_WRITE;
}

/* A claim of no length checks everything but the address. */
enum shca_counter shca_key_open(struct shca_qp *qp, const struct shca_claim *claim,
				struct shca_grant *grant);
void shca_key_close(const struct shca_grant *grant);

enum shca_counter shca_key_bind(struct shca_qp *qp, const struct shca_bind *bind);
enum shca_counter shca_key_register(struct shca_qp *qp, u32 value, u32 access);
enum shca_counter shca_key_invalidate(struct shca_qp *qp, u32 value, bool remote);
/* Ends all access, for good. Fails, changing nothing, while a window is bound to @key. */
bool shca_key_kill(struct shca_key *key);

#endif
