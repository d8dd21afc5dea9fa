/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Checked reads and writes of registered memory. Any of them can answer SHCA_MEMORY_ABSENT. */
#ifndef SHCA_ACCESS_H
#define SHCA_ACCESS_H

#include "hca/memory/key.h"
#include "hca/wire/packet.h"

struct shca_sg_list {
	const void *pd;
	const struct shca_sge *sge;
	u32 count;
};

/* The memory that a QP names, from @offset on. A remote key's range is a list of one entry. */
struct shca_span {
	struct shca_qp *qp;
	struct shca_sg_list list;
	u32 offset;
	u32 access;
};

enum shca_counter shca_memory_check(struct shca_qp *qp, const struct shca_claim *claim);
enum shca_counter shca_memory_read(struct shca_qp *qp, const struct shca_claim *claim, u8 *to);
enum shca_counter shca_memory_write(struct shca_qp *qp, const struct shca_claim *claim,
				    const u8 *from);
/* Carries out a compare and swap, a fetch and add or an ATOMIC WRITE. */
enum shca_counter shca_memory_atomic(struct shca_qp *qp, const struct shca_packet *pkt,
				     u64 *original);

/* @offset and @length lie within the list. */
enum shca_counter shca_memory_gather(struct shca_qp *qp, const struct shca_sg_list *list,
				     u32 offset, u8 *to, u32 length);
enum shca_counter shca_memory_scatter(struct shca_qp *qp, const struct shca_sg_list *list,
				      u32 offset, const u8 *from, u32 length);
/* Copies between the memory of two QPs. At most one of the spans is remote. */
enum shca_counter shca_memory_move(struct shca_span to, struct shca_span from, u32 length);

#endif
