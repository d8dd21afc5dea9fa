/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The server's side of the vfio-user protocol, by which QEMU reaches a PCI device. */
#ifndef MT_VFIO_USER_H
#define MT_VFIO_USER_H

#include "mthca/card/card.h"
#include "mthca/card/formats.h"

/* Interrupts are event descriptors, negative while there is none. */
struct mt_vfio {
	int fd;
	struct mt_card *card;
	int vectors[MT_MSIX_VECTORS];
	int line;
	bool line_asserted;
	bool line_masked;
};

void mt_vfio_init(struct mt_vfio *vfio);
/* Answers the messages that are waiting. False once the client has gone. */
bool mt_vfio_serve(struct mt_vfio *vfio);
void mt_vfio_signal_vector(const struct mt_vfio *vfio, u32 vector);
void mt_vfio_set_line(struct mt_vfio *vfio, bool asserted);

#endif
