/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHCA_PROVIDER_AH_H
#define SHCA_PROVIDER_AH_H

#include "provider/provider.h"

/* The device keeps the path, and a request names it by number. */
struct shca_ah {
	struct ibv_ah ibah;
	uint32_t number;
};

static inline struct shca_ah *to_shca_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct shca_ah, ibah);
}

#endif
