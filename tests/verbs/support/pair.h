/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fixture: two ends, each with memory, CQs and a QP that faces the other. */
#ifndef VERBS_PAIR_H
#define VERBS_PAIR_H

#include "owner.h"
#include "port.h"

#define BUFFER_SIZE    0x20000
#define GRH_SIZE       40
#define MAX_SGE	       32
#define MAX_INLINE     256
#define QUEUE_DEPTH    64
#define QKEY	       0x1badcafe
#define RETRY_FOR_EVER 7

#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define FULL_ACCESS   (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE_ACCESS)

struct end {
	const struct port *port;
	struct ibv_context *context;
	struct end *peer;

	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	uint32_t srqn; /* of an XRC receiver */

	/* @model is what @buffer must hold. @grh follows @buffer, inside @mr. */
	uint8_t *buffer;
	uint8_t *model;
	uint8_t *grh;

	/* Defaults, which a case may change before the QP is made or connected. */
	struct ibv_qp_init_attr_ex init;
	struct ibv_qp_attr attr;
};

struct pair {
	struct end a;
	struct end b;
	/* The table row of a table-driven case. */
	const void *row;
};

void pair_init(struct pair *p, const struct port *a, const struct port *b);
void pair_create_qps(struct pair *p, enum ibv_qp_type type);
void pair_reconnect(struct pair *p);
void pair_connect(struct pair *p, enum ibv_qp_type type);
struct pair *pair_sibling(const struct pair *p);

void end_init(struct end *end, const struct port *port, const struct port *to);
void end_create_qp(struct end *end, enum ibv_qp_type type);
int end_try_move(struct end *end, enum ibv_qp_state state);
void end_move(struct end *end, enum ibv_qp_state state);
void end_bring_up(struct end *end, enum ibv_qp_state state);
uint32_t end_mtu(const struct end *end);
struct ibv_cq *end_create_cq(const struct end *end, int entries);
struct ibv_mr *end_register(const struct end *end, size_t offset, size_t length,
			    unsigned int access);

uint32_t next_random(uint32_t *state);
void fill_random(void *memory, size_t length);

#endif
