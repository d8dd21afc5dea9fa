/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What softhca adds to <rdma/rdma_user_rxe.h>, shared with its provider. The
 * additions lie in that format's padding, which a stock provider ignores.
 */
#ifndef SHCA_ABI_H
#define SHCA_ABI_H

/*
 * The byte offset, in a send ring, of a 32-bit word that the device sets while
 * it is sure to read the producer index again. A producer stores its index,
 * issues a full barrier and reads the word; only if that is 0 must it ring the
 * doorbell. The device never reads the word back.
 */
#define SHCA_RING_WATCHED_OFFSET 260

#endif
