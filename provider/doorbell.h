/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The two system calls of the data path. */
#ifndef SHCA_DOORBELL_H
#define SHCA_DOORBELL_H

#include "provider/provider.h"

/* Has the device look at a QP's rings. Before RTS it discards the sends, and that is EINVAL. */
int shca_doorbell_ring(struct ibv_qp *qp);
int shca_doorbell_arm(struct ibv_cq *cq, int solicited_only);

#endif
