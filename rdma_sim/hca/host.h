/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that the engine asks of its host, bound at link time. The engine has no lock, thread or
 * clock: the host lets one caller at a time into a QP, and none of these may call back into it.
 */
#ifndef SHCA_HOST_H
#define SHCA_HOST_H

#include "hca/report/report.h"
#include "hca/transport/work.h"

struct shca_key;
struct shca_port;
struct shca_qp;

/* Ethernet's CRC-32 register after @bytes, inverted neither before nor after. */
u32 shca_host_crc32(u32 crc, const void *bytes, size_t size);
void shca_host_copy(void *to, const void *from, size_t size);
void shca_host_count(struct shca_port *port, enum shca_counter counter);
/* Counts the report's cause on the QP's port. The host may also keep it, or trace it. */
void shca_host_report(struct shca_qp *qp, const struct shca_report *report);

/*
 * Send requests are numbered from zero since the last reset. Each stays readable until it is
 * retired, oldest first, and is read more than once. False means that it is not posted yet.
 */
bool shca_host_send_read(struct shca_qp *qp, u32 index, struct shca_send_wqe *wqe);
void shca_host_send_retire(struct shca_qp *qp);
/* The PD of that SRQ if it is in the XRC receiver's domain, or else NULL. */
const void *shca_host_xrc_pd(struct shca_qp *qp, u32 srqn);
/*
 * Takes the oldest receive from the QP's own queue or from its SRQ. On XRC that is the SRQ in
 * resp.srqn, whose CQ also gets the completion if it still exists.
 */
bool shca_host_recv_take(struct shca_qp *qp, struct shca_recv_wqe *wqe);
void shca_host_complete(struct shca_qp *qp, const struct shca_completion *wc);
void shca_host_event(struct shca_qp *qp, enum shca_event event);

/* Calls shca_qp_timeout() once, no sooner than @ns from now. Replaces an earlier request. */
void shca_host_timer_start(struct shca_qp *qp, u64 ns);

/*
 * Room for @size bytes from the BTH on. The host adds link headers and the ICRC, and may gather
 * committed packets until the engine returns. Room that is not committed is reused. NULL means
 * "not now": the host calls shca_qp_run() again later.
 */
u8 *shca_host_packet_begin(struct shca_qp *qp, const struct shca_path *path, u32 dest_qpn,
			   u32 size);
void shca_host_packet_commit(struct shca_qp *qp);

/* The key with the index in @value, or NULL. Its memory lasts until the engine returns. */
struct shca_key *shca_host_key_find(struct shca_port *port, u32 value);
/*
 * Keys are shared between QPs. At most one window is held, and then one region, or two if neither
 * is held exclusively. Those two may be the same, so a waiting writer must not stop a reader.
 */
void shca_host_key_hold(struct shca_key *key, bool exclusive);
void shca_host_key_release(struct shca_key *key, bool exclusive);

enum shca_mapping {
	SHCA_MAPPED,
	SHCA_ABSENT, /* the host fetches the page and then calls shca_qp_run() */
	SHCA_UNMAPPABLE,
};

/* Finds the byte at @offset of a held region, and cuts *@size to what is contiguous there. */
enum shca_mapping shca_host_key_map(struct shca_qp *qp, struct shca_key *region, u64 offset,
				    bool write, u32 *size, u8 **bytes);

#endif
