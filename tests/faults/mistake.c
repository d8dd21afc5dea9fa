// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Makes mistakes that verbs programs make, each on a connection of its own. For each it prints
 * its name, the two QP numbers, the R_Key, the L_Key, the target's address, and the vendor_err of
 * the sender's completion.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../verbs/support/request.h"

#define LENGTH 1024

static bool is(const char *name, const char *mistake)
{
	return !strcmp(name, mistake);
}

static void connect_wrongly(struct pair *p, const char *name)
{
	pair_create_qps(p, is(name, "qkey") ? IBV_QPT_UD : IBV_QPT_RC);
	if (is(name, "qpn") || is(name, "psn") || is(name, "pkey")) {
		p->a.attr.timeout = 14;
		p->a.attr.retry_cnt = 1;
	}
	if (is(name, "qpn"))
		p->a.attr.dest_qp_num = 999999;
	else if (is(name, "psn"))
		p->b.attr.rq_psn -= 100;
	else if (is(name, "pkey"))
		p->a.attr.pkey_index = 1;
	else if (is(name, "mtu"))
		p->a.attr.path_mtu = IBV_MTU_256;
	else if (is(name, "qp_permission"))
		p->b.attr.qp_access_flags = 0;
	else if (is(name, "no_receive"))
		p->a.attr.rnr_retry = 2;
	end_bring_up(&p->a, IBV_QPS_RTS);
	end_bring_up(&p->b, IBV_QPS_RTS);
}

static void make(struct pair *p, const char *name)
{
	bool send = is(name, "no_receive") || is(name, "small_receive") || is(name, "qkey");
	struct request r;
	uint32_t rkey;

	connect_wrongly(p, name);
	r = request(&p->a, send ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, 0, LENGTH);
	rkey = p->b.mr->rkey;
	if (is(name, "lkey"))
		r.local[0].lkey ^= 1;
	else if (is(name, "rkey"))
		rkey ^= 1;
	else if (is(name, "bounds"))
		rkey = end_register(&p->b, 0, LENGTH - 512, FULL_ACCESS)->rkey;
	else if (is(name, "mr_permission"))
		rkey = end_register(&p->b, 0, LENGTH, IBV_ACCESS_LOCAL_WRITE)->rkey;
	else if (is(name, "small_receive"))
		r.remote[0].length = 100;
	else if (is(name, "qkey"))
		r.wr.wr.ud.remote_qkey = 0x1234;

	if (!send)
		request_set_target(&r, address_of(&p->b, 0), rkey);
	if (!is(name, "no_receive"))
		post_receive(&r);
	post_send(&r);
	printf("%s %u %u %#x %#x %#lx %u\n", name, p->a.qp->qp_num, p->b.qp->qp_num, rkey,
	       r.local[0].lkey, address_of(&p->b, 0), next_completion(p->a.send_cq).vendor_err);
	/* A datagram is complete before it arrives. */
	if (is(name, "qkey"))
		expect_no_completion(p->b.recv_cq);
}

int main(int argc, char **argv)
{
	struct port ports[2];

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: mistake END END NAME...; END is " PORT_SYNTAX);
	port_open(&ports[0], argv[1]);
	port_open(&ports[1], argv[2]);
	for (int i = 3; i < argc; i++) {
		struct pair pair;

		pair_init(&pair, &ports[0], &ports[1]);
		make(&pair, argv[i]);
		assert_ok(destroy_all());
	}
	return EXIT_SUCCESS;
}
