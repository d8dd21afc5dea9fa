/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An Ethernet cable: a connected stream socket on which each frame follows its size, in four
 * big-endian bytes. QEMU's socket and stream netdevs speak this.
 */
#ifndef MT_CABLE_H
#define MT_CABLE_H

#include "hca/types.h"

#define MT_CABLE_BUFFER_BYTES (256U << 10)

struct mt_cable {
	int fd;	      /* negative once the other end has gone */
	bool awaited; /* someone found no room, and runs again when there is */
	u32 in_start, in_end, out_end;
	u8 in[MT_CABLE_BUFFER_BYTES];
	u8 out[MT_CABLE_BUFFER_BYTES];
};

void mt_cable_read(struct mt_cable *cable);
/* The next whole frame that was read, or NULL. It lasts until the next read. */
const u8 *mt_cable_take(struct mt_cable *cable, u32 *size);

/* False while the cable is congested. Frames that cannot wait may find room even then. */
bool mt_cable_ready(struct mt_cable *cable);
/* Queues a frame of two parts, or drops it. */
void mt_cable_put(struct mt_cable *cable, const u8 *head, u32 head_size, const u8 *rest,
		  u32 rest_size);
void mt_cable_flush(struct mt_cable *cable);
/* What to poll for */
short mt_cable_events(const struct mt_cable *cable);

#endif
