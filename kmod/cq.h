/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHCA_CQ_H
#define SHCA_CQ_H

#include <rdma/ib_verbs.h>

/* False if the CQ was full, and the completion is lost. Needs bottom halves off. */
bool shca_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited);
void shca_cq_raise_overflow(struct ib_cq *ibcq);
/* Removes a kernel QP's completions, which point at it. */
void shca_cq_forget(struct ib_cq *ibcq, const struct ib_qp *ibqp);

#endif
