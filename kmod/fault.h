/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Asking a device's fault rules. With none set, a question costs one load. */
#ifndef SHCA_KMOD_FAULT_H
#define SHCA_KMOD_FAULT_H

#include "kmod/device.h"

extern struct device_attribute shca_faults_attr, shca_refusal_attr;

static inline bool shca_faults_apply(const struct shca_dev *dev)
{
	return unlikely(shca_faults_armed(&dev->faults));
}

/* For a packet of this QP, from its BTH on. */
struct shca_fate shca_fault_judge(struct shca_dev *dev, enum shca_fault_direction direction,
				  u32 qpn, const u8 *bytes, u32 size);
/* From any context. */
bool shca_fault_fails(struct ib_device *ibdev, enum shca_fault_verb verb);
/* False unless a process itself has asked for this destruction. */
bool shca_fault_fails_destroy(struct ib_device *ibdev, enum shca_fault_verb verb,
			      struct ib_udata *udata);

#endif
