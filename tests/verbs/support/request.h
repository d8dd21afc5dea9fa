/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work requests: build one, post it, and check everything that it must do. */
#ifndef VERBS_REQUEST_H
#define VERBS_REQUEST_H

#include "pair.h"

/*
 * A request moves bytes at one offset in both ends' buffers, and that offset
 * is its work request ID. Addresses are taken from the two ends when it is
 * built; a case may then change any field.
 */
struct request {
	struct end *from;
	struct ibv_send_wr wr;
	struct ibv_sge local[MAX_SGE];
	/* The bytes at the peer: its receive's entries, or the RDMA target. */
	struct ibv_sge remote[MAX_SGE];
	int remote_count;
	uint32_t length;
};

struct request request(struct end *from, enum ibv_wr_opcode opcode, size_t offset, uint32_t length);
void request_set_target(struct request *r, uint64_t address, uint32_t rkey);
bool request_consumes_receive(const struct request *r);

/* Posts the receive that @r needs at the peer, if it needs one. */
void post_receive(const struct request *r);
int try_post_send(struct request *r);
void post_send(struct request *r);
void post(struct request *r);
/* Posts as one list, or as one batch on an extended QP. *@bad is the index of bad_wr, if set. */
int try_post_sends(struct request *list, size_t count, size_t *bad);

/* Applies @r to the models of both ends' memory. */
void model_request(const struct request *r);
struct ibv_wc expect_sent(const struct request *r);
struct ibv_wc expect_received(const struct request *r);
void expect_send_status(const struct request *r, enum ibv_wc_status status);
void expect_recv_status(const struct request *r, enum ibv_wc_status status);
void expect_as_modelled(const struct end *end);

/* Waits for @r's completions, and updates the models. */
void complete(const struct request *r);
/* Compares all of both ends' memory with the models, once @end is idle. */
void verify(struct end *end);
/* Posts, completes and verifies. */
void run(struct request *r);
void transfer(struct end *from, enum ibv_wr_opcode opcode, size_t offset, uint32_t length);

uint64_t address_of(const struct end *end, size_t offset);
uint64_t load_word(const struct end *end, size_t offset);
void store_word(struct end *end, size_t offset, uint64_t value);

#endif
