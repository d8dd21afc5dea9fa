// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP for a scripted peer to talk to. It prints its number, R_Key and buffer address. Each line
 * of its input, "OPCODE OFFSET LENGTH", posts a request, and each completion prints a line: its
 * status, and the bytes of its buffer in hexadecimal. The ACK time-out is infinite unless it is
 * set, so that the QP sends only what the peer provokes.
 */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/request.h"

#define RECEIVE_BYTES 8192
#define TRAFFIC_CLASS 0x68

struct settings {
	enum ibv_qp_type type;
	size_t receives;
};

static void apply(struct end *end, struct settings *settings, char *word)
{
	const char *name = strsep(&word, "=");
	uint32_t value = word ? strtoul(word, NULL, 0) : 0;

	if (!strcmp(name, "gid") && word)
		inet_pton(AF_INET6, word, end->attr.ah_attr.grh.dgid.raw);
	else if (!strcmp(name, "lid"))
		end->attr.ah_attr.dlid = value;
	else if (!strcmp(name, "qpn"))
		end->attr.dest_qp_num = value;
	else if (!strcmp(name, "rq_psn"))
		end->attr.rq_psn = value;
	else if (!strcmp(name, "sq_psn"))
		end->attr.sq_psn = value;
	else if (!strcmp(name, "path_mtu"))
		end->attr.path_mtu = value;
	else if (!strcmp(name, "timeout"))
		end->attr.timeout = value;
	else if (!strcmp(name, "retry_cnt"))
		end->attr.retry_cnt = value;
	else if (!strcmp(name, "rnr_retry"))
		end->attr.rnr_retry = value;
	else if (!strcmp(name, "max_rd_atomic"))
		end->attr.max_rd_atomic = value;
	else if (!strcmp(name, "receives"))
		settings->receives = value;
	else if (!strcmp(name, "unreliable"))
		settings->type = value ? IBV_QPT_UC : IBV_QPT_RC;
	else
		errx(EXIT_FAILURE, "there is no setting called %s", name);
}

static void post_line(struct end *end)
{
	char line[80], *at = line;
	unsigned long words[3];
	struct request r;

	if (!fgets(line, sizeof(line), stdin))
		exit(EXIT_SUCCESS);
	for (size_t i = 0; i < 3; i++)
		words[i] = strtoul(at, &at, 0);
	r = request(end, words[0], words[1], words[2]);
	r.wr.wr_id |= (uint64_t)r.length << 32;
	post_send(&r);
}

static void print_completions(const struct end *end, struct ibv_cq *cq)
{
	struct ibv_wc wc;

	assert_ok(ibv_req_notify_cq(cq, 0));
	while (poll_within(cq, &wc, 0)) {
		uint32_t length = cq == end->send_cq ? wc.wr_id >> 32 : wc.byte_len;

		printf("%d ", wc.status);
		for (uint32_t i = 0; !wc.status && i < length; i++)
			printf("%02x", end->buffer[(uint32_t)wc.wr_id + i]);
		putchar('\n');
	}
}

static _Noreturn void serve(struct end *end)
{
	struct pollfd events[] = {
		{ .fd = end->send_cq->channel->fd, .events = POLLIN },
		{ .fd = end->recv_cq->channel->fd, .events = POLLIN },
		{ .fd = fileno(stdin), .events = POLLIN },
	};

	for (;;) {
		print_completions(end, end->send_cq);
		print_completions(end, end->recv_cq);
		fflush(stdout);
		if (poll(events, 3, -1) < 0)
			err(EXIT_FAILURE, "poll");
		if (events[0].revents)
			expect_notification(end->send_cq);
		if (events[1].revents)
			expect_notification(end->recv_cq);
		if (events[2].revents)
			post_line(end);
	}
}

int main(int argc, char **argv)
{
	struct settings settings = { .type = IBV_QPT_RC };
	struct port port;
	struct end end;

	if (argc < 2)
		errx(EXIT_FAILURE, "usage: puppet " PORT_SYNTAX " [SETTING=VALUE...]");
	/* poll() cannot see what a buffer has taken. */
	setvbuf(stdin, NULL, _IONBF, 0);
	port_open(&port, argv[1]);
	end_init(&end, &port, &port);
	end.peer = &end;
	end.attr.timeout = 0;
	end.attr.ah_attr.grh.traffic_class = TRAFFIC_CLASS;
	for (int i = 2; i < argc; i++)
		apply(&end, &settings, argv[i]);
	if (port_has(&port, CAP_FLUSH_GLOBAL)) {
		end.attr.qp_access_flags |= ACCESS_FLUSH_GLOBAL;
		end.mr = end_register(&end, 0, BUFFER_SIZE, FULL_ACCESS | ACCESS_FLUSH_GLOBAL);
	}
	end_create_qp(&end, settings.type);
	end_bring_up(&end, IBV_QPS_RTS);
	for (size_t i = 1; i <= settings.receives; i++) {
		struct request r = request(&end, IBV_WR_SEND, i * RECEIVE_BYTES, RECEIVE_BYTES);

		post_receive(&r);
	}

	printf("%u %u %" PRIu64 "\n", end.qp->qp_num, end.mr->rkey, address_of(&end, 0));
	serve(&end);
}
