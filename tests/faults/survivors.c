// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends numbered datagrams within one device, and prints . for each that arrives, or else x. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../verbs/support/request.h"

int main(int argc, char **argv)
{
	char fates[QUEUE_DEPTH + 1] = {};
	struct port port;
	struct pair pair;
	struct ibv_wc wc;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: survivors " PORT_SYNTAX);
	port_open(&port, argv[1]);
	pair_init(&pair, &port, &port);
	pair_connect(&pair, IBV_QPT_UD);
	for (uint32_t i = 0; i < QUEUE_DEPTH; i++) {
		struct request r = request(&pair.a, IBV_WR_SEND_WITH_IMM, 0, 8);

		r.wr.imm_data = htobe32(i);
		post(&r);
		next_completion(pair.a.send_cq);
	}
	memset(fates, 'x', QUEUE_DEPTH);
	while (poll_within(pair.b.recv_cq, &wc, QUIET_MS))
		fates[be32toh(wc.imm_data)] = '.';
	puts(fates);
	return destroy_all();
}
