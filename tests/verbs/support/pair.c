// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pair.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#define PAGE_BYTES 4096
#define READ_DEPTH 16
/* 537 ms: long enough that a stalled virtual CPU exhausts no retry count. */
#define ACK_TIMEOUT 17
/* 0.64 ms */
#define RNR_TIMER 12

uint32_t next_random(uint32_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 17;
	*state ^= *state << 5;
	return *state;
}

/* Each call gives different bytes, so stale data never passes for new. */
void fill_random(void *memory, size_t length)
{
	static uint32_t state = 1;
	uint32_t *words = memory;

	for (size_t i = 0; i < length / sizeof(*words); i++)
		words[i] = next_random(&state);
}

struct ibv_cq *end_create_cq(const struct end *end, int entries)
{
	struct ibv_comp_channel *channel = own(OBJECT_CHANNEL,
					       ibv_create_comp_channel(end->context));

	return own(OBJECT_CQ, ibv_create_cq(end->context, entries, NULL, channel, 0));
}

struct ibv_mr *end_register(const struct end *end, size_t offset, size_t length,
			    unsigned int access)
{
	return own(OBJECT_MR, ibv_reg_mr(end->pd, end->buffer + offset, length, access));
}

uint32_t end_mtu(const struct end *end)
{
	return 128U << end->attr.path_mtu;
}

void end_init(struct end *end, const struct port *port, const struct port *to)
{
	const size_t size = BUFFER_SIZE + PAGE_BYTES;

	*end = (struct end){ .port = port, .context = port->context };
	end->buffer = own(OBJECT_MAPPING, mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	end->model = own(OBJECT_HEAP, malloc(BUFFER_SIZE));
	end->grh = end->buffer + BUFFER_SIZE;
	fill_random(end->buffer, BUFFER_SIZE);
	memcpy(end->model, end->buffer, BUFFER_SIZE);

	end->pd = own(OBJECT_PD, ibv_alloc_pd(end->context));
	end->mr = end_register(end, 0, size, FULL_ACCESS);
	end->send_cq = end_create_cq(end, 4 * QUEUE_DEPTH);
	end->recv_cq = end_create_cq(end, 4 * QUEUE_DEPTH);

	end->init.cap = (struct ibv_qp_cap){
		.max_send_wr = QUEUE_DEPTH,
		.max_recv_wr = QUEUE_DEPTH,
		.max_send_sge = MIN(MAX_SGE, port->limits.max_sge),
		.max_recv_sge = MIN(MAX_SGE, port->limits.max_sge),
		.max_inline_data = MAX_INLINE,
	};
	end->attr = (struct ibv_qp_attr){
		.port_num = PORT_NUM,
		.qkey = QKEY,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = port_path(port, to),
		.path_mtu = MIN(port->attr.active_mtu, to->attr.active_mtu),
		.max_rd_atomic = MIN(READ_DEPTH, to->limits.max_qp_rd_atom),
		.max_dest_rd_atomic = MIN(READ_DEPTH, port->limits.max_qp_rd_atom),
		.min_rnr_timer = RNR_TIMER,
		.timeout = port_timeout(port, ACK_TIMEOUT),
		.retry_cnt = 7,
		.rnr_retry = RETRY_FOR_EVER,
		.en_sqd_async_notify = 1,
	};
}

void end_create_qp(struct end *end, enum ibv_qp_type type)
{
	end->init.qp_type = type;
	end->init.pd = end->pd;
	end->init.send_cq = end->send_cq;
	end->init.recv_cq = end->recv_cq;
	end->init.comp_mask = IBV_QP_INIT_ATTR_PD;
	if (end->init.send_ops_flags)
		end->init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	end->qp = own(OBJECT_QP, ibv_create_qp_ex(end->context, &end->init));
	if (type == IBV_QPT_UD)
		end->ah = own(OBJECT_AH, ibv_create_ah(end->pd, &end->attr.ah_attr));
}

/* The attributes that the specification requires for each transition. */
static int required_attributes(const struct ibv_qp *qp, enum ibv_qp_state to)
{
	const int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const int responder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	const int requester = IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			      IBV_QP_RNR_RETRY;
	bool datagram = qp->qp_type == IBV_QPT_UD;
	bool responds = qp->qp_type == IBV_QPT_RC || qp->qp_type == IBV_QPT_XRC_RECV;
	bool requests = qp->qp_type == IBV_QPT_RC || qp->qp_type == IBV_QPT_XRC_SEND;

	switch (to) {
	case IBV_QPS_INIT:
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		return (datagram ? 0 : path) | (responds ? responder : 0);
	case IBV_QPS_RTS:
		if (qp->state > IBV_QPS_RTR)
			return 0;
		return IBV_QP_SQ_PSN | (requests ? requester : responds ? IBV_QP_TIMEOUT : 0);
	case IBV_QPS_SQD:
		return IBV_QP_EN_SQD_ASYNC_NOTIFY;
	default:
		return 0;
	}
}

int end_try_move(struct end *end, enum ibv_qp_state state)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr,
			     IBV_QP_STATE | required_attributes(end->qp, state));
}

void end_move(struct end *end, enum ibv_qp_state state)
{
	assert_ok(end_try_move(end, state));
}

void end_bring_up(struct end *end, enum ibv_qp_state state)
{
	while (end->qp->state < state)
		end_move(end, end->qp->state + 1);
}

void pair_init(struct pair *p, const struct port *a, const struct port *b)
{
	end_init(&p->a, a, b);
	end_init(&p->b, b, a);
	p->a.peer = &p->b;
	p->b.peer = &p->a;
	p->a.attr.sq_psn = 0x123456;
	p->b.attr.sq_psn = 0xabcdef;
}

static void aim_at_peer(struct end *end)
{
	end->attr.dest_qp_num = end->peer->qp->qp_num;
	end->attr.rq_psn = end->peer->attr.sq_psn;
}

void pair_create_qps(struct pair *p, enum ibv_qp_type type)
{
	end_create_qp(&p->a, type);
	end_create_qp(&p->b, type);
	aim_at_peer(&p->a);
	aim_at_peer(&p->b);
}

void pair_connect(struct pair *p, enum ibv_qp_type type)
{
	pair_create_qps(p, type);
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTS);
}

void pair_reconnect(struct pair *p)
{
	end_move(&p->a, IBV_QPS_RESET);
	end_move(&p->b, IBV_QPS_RESET);
	aim_at_peer(&p->a);
	aim_at_peer(&p->b);
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTS);
}

/* A second pair on the same ports, which shares nothing else with @p. */
struct pair *pair_sibling(const struct pair *p)
{
	struct pair *sibling = own(OBJECT_HEAP, calloc(1, sizeof(*sibling)));

	pair_init(sibling, p->a.port, p->b.port);
	return sibling;
}
