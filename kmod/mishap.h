/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What fault rules do to whole QPs, to the port and to the device. */
#ifndef SHCA_MISHAP_H
#define SHCA_MISHAP_H

#include <linux/workqueue.h>

#include "hca/fault/rule.h"

#define SHCA_EVERY_QP U32_MAX

struct shca_dev;

struct shca_mishaps {
	struct delayed_work work;
	bool port_down; /* written by @work alone */

	spinlock_t lock; /* for the rest */
	bool enabled;
	bool fatal;
	bool flap;
	unsigned long up_at;
};

void shca_mishaps_setup(struct shca_dev *dev);
/* Disabling returns when nothing more will happen, and leaves the port as it is. */
void shca_mishaps_enable(struct shca_dev *dev, bool enabled);
/* Needs interrupts on. It only sets things in motion, so the engine may be running. */
void shca_mishaps_strike(struct shca_dev *dev, const struct shca_fate *fate, u32 qpn);
/* Brings the port back early. */
void shca_mishaps_end(struct shca_dev *dev);

#endif
