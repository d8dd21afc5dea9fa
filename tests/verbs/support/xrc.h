/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The objects of XRC's receiving side. Each returns NULL if its verb fails. */
#ifndef VERBS_XRC_H
#define VERBS_XRC_H

#include "pair.h"

/* With a @file of -1 the domain is a private one. */
struct ibv_xrcd *xrc_open_domain(struct ibv_context *context, int file);
struct ibv_qp *xrc_create_receiver(struct ibv_xrcd *domain);
/* In @end's PD, completing on its receive CQ */
struct ibv_srq *xrc_create_srq(const struct end *end, struct ibv_xrcd *domain);

#endif
