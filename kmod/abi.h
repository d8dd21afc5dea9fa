/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What softhca adds to <rdma/rdma_user_rxe.h>, shared with its provider. The
 * additions lie in that format's padding, which a stock provider ignores.
 */
#ifndef SHCA_ABI_H
#define SHCA_ABI_H

#include <linux/types.h>

/*
 * The byte offset, in a send ring, of a 32-bit word that the device sets while
 * it is sure to read the producer index again. A producer stores its index,
 * issues a full barrier and reads the word; only if that is 0 must it ring the
 * doorbell. The device never reads the word back.
 */
#define SHCA_RING_WATCHED_OFFSET 260

/* The SRQ that an XRC request names, in a field of struct rxe_send_wqe that librxe leaves zero. */
#define shca_wqe_srqn(wqe) ((wqe)->first_psn)

/* In a CQ with timestamps, this follows the struct ib_uverbs_wc of each entry. In ns. */
struct shca_timestamps {
	__u64 clock;	 /* CLOCK_MONOTONIC_RAW */
	__u64 wallclock; /* CLOCK_REALTIME */
};

/* Device memory is mapped at this page offset plus its handle, and begins with this header. */
#define SHCA_DM_PAGE_OFFSET 0x80000000UL

struct shca_dm_header {
	__u64 length;
	__u64 reserved[7];
	__u8 bytes[];
};

/*
 * The driver's part of the answer to a device query. A provider that leaves room for it is also
 * told of the capabilities that librxe has no verbs for.
 */
struct shca_query_device_answer {
	__u64 reserved;
};

#endif
