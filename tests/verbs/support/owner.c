// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "owner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "expect.h"

#define MAX_OBJECTS 256

static struct {
	enum object_kind kind;
	void *object;
} owned[MAX_OBJECTS];
static int owned_count;

void *own(enum object_kind kind, void *object)
{
	if (!object)
		fail_case("cannot create an object of kind %d: %s", kind, strerror(errno));
	assert_true(owned_count < MAX_OBJECTS);
	owned[owned_count].kind = kind;
	owned[owned_count++].object = object;
	return object;
}

static int call_destroy_verb(enum object_kind kind, void *object)
{
	switch (kind) {
	case OBJECT_HEAP:
		free(object);
		return 0;
	case OBJECT_MAPPING:
		return munmap(object, MAPPING_BYTES);
	case OBJECT_PD:
		return ibv_dealloc_pd(object);
	case OBJECT_MR:
		return ibv_dereg_mr(object);
	case OBJECT_MW:
		return ibv_dealloc_mw(object);
	case OBJECT_AH:
		return ibv_destroy_ah(object);
	case OBJECT_CHANNEL:
		return ibv_destroy_comp_channel(object);
	case OBJECT_CQ:
		return ibv_destroy_cq(object);
	case OBJECT_SRQ:
		return ibv_destroy_srq(object);
	case OBJECT_QP:
		return ibv_destroy_qp(object);
	case OBJECT_XRCD:
		return ibv_close_xrcd(object);
	case OBJECT_DM:
		return ibv_free_dm(object);
	case OBJECT_TD:
		return ibv_dealloc_td(object);
	}
	return EINVAL;
}

int destroy(void *object)
{
	for (int i = 0; i < owned_count; i++) {
		int error;

		if (owned[i].object != object)
			continue;
		error = call_destroy_verb(owned[i].kind, object);
		if (!error)
			owned[i].object = NULL;
		return error;
	}
	fail_case("%p is not an owned object", object);
}

int destroy_all(void)
{
	int survivors = 0;

	for (; owned_count; owned_count--) {
		void *object = owned[owned_count - 1].object;

		if (object && destroy(object)) {
			print_error("cannot destroy an object of kind %d\n",
				    owned[owned_count - 1].kind);
			survivors++;
		}
	}
	return survivors;
}
