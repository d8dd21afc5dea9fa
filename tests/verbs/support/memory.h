/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Regions in memory other than the process's pinned pages. Each skips the case if it cannot be. */
#ifndef VERBS_MEMORY_H
#define VERBS_MEMORY_H

#include "pair.h"

struct ibv_device_attr_ex end_query_device(const struct end *end);
/* Makes @end's own region one that pages on demand: over its buffer, or over all memory. */
void end_page_on_demand(struct end *end, bool implicit);
struct ibv_dm *end_alloc_dm(const struct end *end, size_t length);
/* Makes @end's buffer a view of a new dma-buf, and its region one in that. Returns the dma-buf. */
int end_move_to_dmabuf(struct end *end);

#endif
