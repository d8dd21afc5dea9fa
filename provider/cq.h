/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHCA_PROVIDER_CQ_H
#define SHCA_PROVIDER_CQ_H

#include "provider/provider.h"

/* Removes the unpolled completions of a QP that will add no more. The others keep their order. */
void shca_cq_forget(struct ibv_cq *ibcq, uint32_t qpn);

#endif
