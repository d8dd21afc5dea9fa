// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "hca/memory/key.h"

#include "hca/transport/qp.h"

#define REMOTE_UPDATE (SHCA_ACCESS_REMOTE_WRITE | SHCA_ACCESS_REMOTE_ATOMIC)
#define REMOTE_ACCESS (REMOTE_UPDATE | SHCA_ACCESS_REMOTE_READ)

static bool covers(const struct shca_key *key, u64 addr, u64 length)
{
	return addr >= key->iova && length <= key->length &&
	       addr - key->iova <= key->length - length;
}

/* What others may change, the owner must be allowed to change. */
static bool may_grant(u32 own_access, u32 access)
{
	return !(access & REMOTE_UPDATE) || (own_access & SHCA_ACCESS_LOCAL_WRITE);
}

static struct shca_key *find(struct shca_qp *qp, u32 value)
{
	return shca_host_key_find(qp->port, value);
}

static void set_variant(struct shca_key *key, u8 variant)
{
	key->value = (key->value & ~0xffU) | variant;
}

static enum shca_counter check(const struct shca_qp *qp, const struct shca_key *key,
			       const struct shca_claim *claim)
{
	bool remote = shca_claim_is_remote(claim);

	if (key->state != SHCA_KEY_VALID || key->value != claim->key)
		return remote ? SHCA_RKEY_INVALID : SHCA_LKEY_INVALID;
	if (key->pd != claim->pd || (key->type == SHCA_KEY_WINDOW_2 && key->qpn != qp->qpn))
		return remote ? SHCA_RKEY_WRONG_PD : SHCA_LKEY_WRONG_PD;
	if (claim->access & ~key->access)
		return remote ? SHCA_RKEY_PERMISSION : SHCA_LKEY_PERMISSION;
	if (claim->length && !covers(key, claim->addr, claim->length))
		return remote ? SHCA_RKEY_BOUNDS : SHCA_LKEY_BOUNDS;
	return SHCA_OK;
}

/* Notes for the report what @key, which may be NULL, lacks. */
static enum shca_counter deny(struct shca_qp *qp, const struct shca_key *key,
			      const struct shca_claim *claim, enum shca_counter cause)
{
	qp->denial = (struct shca_denial){ .key = claim->key };
	if (cause == SHCA_LKEY_PERMISSION || cause == SHCA_RKEY_PERMISSION)
		qp->denial.lacking = claim->access & ~key->access;
	else if (key && claim->addr < key->iova)
		qp->denial.early = key->iova - claim->addr;
	else if (key)
		qp->denial.lacking = claim->addr - key->iova + claim->length - key->length;
	return cause;
}

enum shca_counter shca_key_open(struct shca_qp *qp, const struct shca_claim *claim,
				struct shca_grant *grant)
{
	struct shca_key *key = find(qp, claim->key);
	enum shca_counter cause;

	if (!key || (shca_key_is_window(key) && !shca_claim_is_remote(claim)))
		return deny(qp, NULL, claim,
			    shca_claim_is_remote(claim) ? SHCA_RKEY_INVALID : SHCA_LKEY_INVALID);

	shca_host_key_hold(key, false);
	cause = check(qp, key, claim);
	if (cause) {
		deny(qp, key, claim, cause);
		shca_host_key_release(key, false);
		return cause;
	}

	*grant = (struct shca_grant){ .region = key, .offset = claim->addr - key->iova };
	if (shca_key_is_window(key)) {
		grant->window = key;
		grant->region = key->region;
		grant->offset += key->region_offset;
		shca_host_key_hold(grant->region, false);
	}
	return SHCA_OK;
}

void shca_key_close(const struct shca_grant *grant)
{
	shca_host_key_release(grant->region, false);
	if (grant->window)
		shca_host_key_release(grant->window, false);
}

/* The caller holds @key exclusively. */
static void make_free(struct shca_key *key)
{
	if (key->region) {
		shca_host_key_hold(key->region, true);
		key->region->windows--;
		shca_host_key_release(key->region, true);
		key->region = NULL;
	}
	key->state = SHCA_KEY_FREE;
}

/* Counts one more window on the region that @bind names, if it can carry that window. */
static struct shca_key *reserve_region(struct shca_qp *qp, const struct shca_bind *bind)
{
	struct shca_key *region = find(qp, bind->region);
	bool ok;

	if (!region || region->type != SHCA_KEY_REGION)
		return NULL;

	shca_host_key_hold(region, true);
	ok = region->state == SHCA_KEY_VALID && region->value == bind->region &&
	     region->pd == qp->pd && (region->access & SHCA_ACCESS_BIND) &&
	     may_grant(region->access, bind->access) && covers(region, bind->addr, bind->length);
	if (ok)
		region->windows++;
	shca_host_key_release(region, true);
	return ok ? region : NULL;
}

static bool bind_window(struct shca_qp *qp, struct shca_key *window, const struct shca_bind *bind)
{
	bool zero_based = bind->access & SHCA_ACCESS_ZERO_BASED;
	struct shca_key *region = NULL;

	if (window->state == SHCA_KEY_DEAD)
		return false;
	if (window->type == SHCA_KEY_WINDOW_1 ? zero_based :
						window->state != SHCA_KEY_FREE || !bind->length)
		return false;
	if (bind->length) {
		region = reserve_region(qp, bind);
		if (!region)
			return false;
	}

	make_free(window);
	set_variant(window, bind->variant);
	if (region) {
		window->state = SHCA_KEY_VALID;
		window->access = bind->access & REMOTE_ACCESS;
		window->iova = zero_based ? 0 : bind->addr;
		window->length = bind->length;
		window->qpn = qp->qpn;
		window->region = region;
		window->region_offset = bind->addr - region->iova;
	}
	return true;
}

enum shca_counter shca_key_bind(struct shca_qp *qp, const struct shca_bind *bind)
{
	struct shca_key *window = find(qp, bind->window);
	bool ok;

	if (!window || !shca_key_is_window(window) || window->pd != qp->pd)
		return SHCA_BAD_BIND;

	shca_host_key_hold(window, true);
	ok = bind_window(qp, window, bind);
	shca_host_key_release(window, true);
	return ok ? SHCA_OK : SHCA_BAD_BIND;
}

/* The host has already given the region its pages, address and length. */
enum shca_counter shca_key_register(struct shca_qp *qp, u32 value, u32 access)
{
	struct shca_key *key = find(qp, value);
	bool ok;

	if (!key || key->type != SHCA_KEY_FAST_REGION || key->pd != qp->pd)
		return SHCA_BAD_FAST_REG;

	shca_host_key_hold(key, true);
	ok = key->state == SHCA_KEY_FREE;
	if (ok) {
		set_variant(key, value);
		key->access = access;
		key->state = SHCA_KEY_VALID;
	}
	shca_host_key_release(key, true);
	return ok ? SHCA_OK : SHCA_BAD_FAST_REG;
}

static bool may_invalidate(const struct shca_qp *qp, const struct shca_key *key, u32 value,
			   bool remote)
{
	if (key->state != SHCA_KEY_VALID)
		return key->state == SHCA_KEY_FREE;
	if (key->value != value)
		return false;
	if (!remote)
		return true;
	return key->type == SHCA_KEY_WINDOW_2 ? key->qpn == qp->qpn : key->access & REMOTE_ACCESS;
}

enum shca_counter shca_key_invalidate(struct shca_qp *qp, u32 value, bool remote)
{
	struct shca_key *key = find(qp, value);
	bool ok;

	if (!key || (key->type != SHCA_KEY_FAST_REGION && key->type != SHCA_KEY_WINDOW_2) ||
	    key->pd != qp->pd)
		return SHCA_BAD_INVALIDATE;

	shca_host_key_hold(key, true);
	ok = may_invalidate(qp, key, value, remote);
	if (ok)
		make_free(key);
	shca_host_key_release(key, true);
	return ok ? SHCA_OK : SHCA_BAD_INVALIDATE;
}

bool shca_key_kill(struct shca_key *key)
{
	bool ok;

	shca_host_key_hold(key, true);
	ok = !key->windows;
	if (ok) {
		make_free(key);
		key->state = SHCA_KEY_DEAD;
	}
	shca_host_key_release(key, true);
	return ok;
}
