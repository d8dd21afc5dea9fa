/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHCA_PROVIDER_PD_H
#define SHCA_PROVIDER_PD_H

#include "provider/provider.h"

/* Whether @pd, which may be NULL, is a parent domain whose queues only one thread uses. */
bool shca_pd_has_one_thread(struct ibv_pd *pd);

#endif
