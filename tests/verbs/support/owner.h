/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A failed assertion leaves a case at once, so the objects that it made are
 * listed here and destroyed for it, newest first.
 */
#ifndef VERBS_OWNER_H
#define VERBS_OWNER_H

#define MAPPING_BYTES 0x40000

enum object_kind {
	OBJECT_HEAP,
	OBJECT_MAPPING, /* of MAPPING_BYTES */
	OBJECT_PD,
	OBJECT_MR,
	OBJECT_MW,
	OBJECT_AH,
	OBJECT_CHANNEL,
	OBJECT_CQ,
	OBJECT_SRQ,
	OBJECT_QP,
	OBJECT_XRCD,
	OBJECT_DM,
	OBJECT_TD,
};

/* Returns @object, or fails the case if it is NULL. */
void *own(enum object_kind kind, void *object);

/* Returns the destroy verb's result. An object that survives stays listed. */
int destroy(void *object);

/* Returns the number of objects that could not be destroyed. */
int destroy_all(void);

#endif
