// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Measurements that perftest lacks, on any two ports of one host. Each prints "KEY: VALUE". */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "../scale/crowd.h"
#include "../verbs/support/memory.h"

#define MIB	      0x100000
#define PAGE_BYTES    4096
#define LARGE_BYTES   0x10000
#define ENTRY_BYTES   1021
#define ENTRY_STRIDE  (BUFFER_SIZE / MAX_SGE)
#define BATCH	      16
#define SPREAD_QPS    1000
#define SPREAD_WINDOW 64
/* Each connection has a QP on both ports. */
#define IDLE_CONNECTIONS 500
#define IDLE_SLICE	 64
/* Long enough for grace periods and the last ACK timers to end. */
#define SETTLING_MS 400

static struct port client, server;
static int64_t length_ms;

/* Returns how many times a second @step ran. */
static double repeat(void (*step)(void *argument), void *argument, int64_t ms)
{
	int64_t start, elapsed, steps = 0;

	step(argument);
	start = now_ms();
	do {
		step(argument);
		steps++;
		elapsed = now_ms() - start;
	} while (elapsed <= ms);
	return 1000.0 * (double)steps / (double)elapsed;
}

static void send_batch(void *argument)
{
	struct request *r = argument;

	for (int i = 0; i < BATCH; i++)
		post(r);
	expect_successes(r->from->send_cq, BATCH);
	expect_successes(r->from->peer->recv_cq, BATCH);
}

/* SENDs that are gathered from, and scattered to, as many entries as a request can have. */
static void scatter(void **state)
{
	struct request r;
	struct pair p;
	double batches;

	(void)state;
	pair_init(&p, &client, &server);
	pair_connect(&p, IBV_QPT_RC);
	r = request(&p.a, IBV_WR_SEND, 0, ENTRY_BYTES);
	for (size_t i = 1; i < MAX_SGE; i++) {
		r.local[i] = r.local[0];
		r.remote[i] = r.remote[0];
		r.local[i].addr += i * ENTRY_STRIDE;
		r.remote[i].addr += i * ENTRY_STRIDE;
	}
	r.wr.num_sge = MAX_SGE;
	r.remote_count = MAX_SGE;
	batches = repeat(send_batch, &r, length_ms);
	for (size_t offset = 0; offset < BUFFER_SIZE; offset += ENTRY_STRIDE)
		assert_memory_equal(p.a.buffer + offset, p.b.buffer + offset, ENTRY_BYTES);
	printf("bandwidth: %f\n", batches * BATCH * MAX_SGE * ENTRY_BYTES / MIB);
}

struct rotation {
	struct pair *pairs;
	int count;
	int next;
};

static void write_window(void *argument)
{
	struct rotation *rotation = argument;

	for (int i = 0; i < SPREAD_WINDOW; i++) {
		struct end *end = &rotation->pairs[rotation->next++ % rotation->count].a;
		struct request r = request(end, IBV_WR_RDMA_WRITE, 0, PAGE_BYTES);

		post_send(&r);
	}
	expect_successes(rotation->pairs->a.send_cq, SPREAD_WINDOW);
}

/* The same number of WRITEs in flight, dealt out to ever more QPs. */
static void spread(void **state)
{
	static const int counts[] = { 1, 32, SPREAD_QPS };
	const int stages = sizeof(counts) / sizeof(*counts);
	struct pair *pairs = own(OBJECT_HEAP, calloc(SPREAD_QPS, sizeof(*pairs)));
	const size_t bytes = (size_t)SPREAD_QPS * PAGE_BYTES;
	struct rotation rotation = { .pairs = pairs };
	struct end a, b;

	(void)state;
	host_init(&a, &client, bytes, SPREAD_QPS, 1);
	host_init(&b, &server, bytes, SPREAD_QPS, 1);
	fill_random(a.buffer, bytes);
	for (int i = 0; i < stages; i++) {
		double windows;

		a.init.cap.max_send_wr = howmany(SPREAD_WINDOW, counts[i]);
		while (rotation.count < counts[i])
			connect_hosts(&pairs[rotation.count++], &a, &b, PAGE_BYTES);
		/* Each QP's first request is not timed. */
		for (rotation.next = 0; rotation.next < rotation.count;)
			write_window(&rotation);
		windows = repeat(write_window, &rotation, length_ms / stages);
		printf("qps%d: %f\n", counts[i], windows * SPREAD_WINDOW * PAGE_BYTES / MIB);
	}
	assert_ok(memcmp(pairs->a.buffer, pairs->b.buffer, bytes));
}

static void write_batch(void *argument)
{
	struct request *r = argument;

	for (int i = 0; i < BATCH; i++)
		post_send(r);
	expect_successes(r->from->send_cq, BATCH);
}

enum feature {
	PINNED,
	ON_DEMAND,
	DEVICE_MEMORY,
	TIMESTAMPS,
	DMABUF,
	FEATURES
};

static struct request connect_with(enum feature feature)
{
	struct pair *p = own(OBJECT_HEAP, calloc(1, sizeof(*p)));
	struct ibv_cq_init_attr_ex timed = { .cqe = BATCH,
					     .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };
	struct request r;

	pair_init(p, &client, &server);
	if (feature == ON_DEMAND) {
		end_page_on_demand(&p->a, false);
		end_page_on_demand(&p->b, false);
	} else if (feature == TIMESTAMPS) {
		p->a.send_cq = own(OBJECT_CQ, ibv_create_cq_ex(p->a.context, &timed));
	} else if (feature == DMABUF) {
		close(end_move_to_dmabuf(&p->b));
	} else if (feature == DEVICE_MEMORY) {
		p->b.mr = own(OBJECT_MR,
			      ibv_reg_dm_mr(p->b.pd, end_alloc_dm(&p->b, LARGE_BYTES), 0,
					    LARGE_BYTES, FULL_ACCESS | IBV_ACCESS_ZERO_BASED));
	}
	pair_connect(p, IBV_QPT_RC);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, LARGE_BYTES);
	if (feature == DEVICE_MEMORY)
		request_set_target(&r, 0, p->b.mr->rkey);
	return r;
}

/* The bandwidth of WRITEs with each feature, as a share of that without. They take turns. */
static void features(void **state)
{
	static const char *const names[] = { NULL, "odp", "dm", "timestamps", "dmabuf" };
	const int count = access("/dev/udmabuf", F_OK) ? DMABUF : FEATURES, turns = 4;
	static struct request requests[FEATURES];
	double rates[FEATURES] = {};

	(void)state;
	for (int i = 0; i < count; i++)
		requests[i] = connect_with(i);
	for (int i = 0; i < turns * count; i++)
		rates[i % count] += repeat(write_batch, &requests[i % count],
					   length_ms / turns / count);
	for (int i = PINNED + 1; i < count; i++)
		printf("%s: %f\n", names[i], rates[i] / rates[PINNED]);
}

static void register_again(void *argument)
{
	const struct ibv_mr *like = argument;
	struct ibv_mr *mr = ibv_reg_mr(like->pd, like->addr, like->length, FULL_ACCESS);

	assert_non_null(mr);
	assert_ok(ibv_dereg_mr(mr));
}

/* Thousands a second, each with its deregistration, of memory that is already present. */
static void registration(void **state)
{
	struct end end;

	(void)state;
	end_init(&end, &client, &client);
	end.buffer = own(OBJECT_HEAP, aligned_alloc(PAGE_BYTES, MIB));
	printf("page: %f\n", repeat(register_again, end_register(&end, 0, PAGE_BYTES, FULL_ACCESS),
				    length_ms / 2) /
				     1000);
	printf("large: %f\n",
	       repeat(register_again, end_register(&end, 0, MIB, FULL_ACCESS), length_ms / 2) /
		       1000);
}

/* Adds up one column of the lines that start with @prefix. The prefix is in column zero. */
static double column_sum(const char *path, const char *prefix, int column)
{
	FILE *file = fopen(path, "r");
	size_t capacity = 0;
	char *line = NULL;
	double sum = 0;

	assert_non_null(file);
	while (getline(&line, &capacity, file) > 0) {
		char *rest = strchr(line, ' ');
		double value = 0;

		if (!rest || strncmp(line, prefix, strlen(prefix)) != 0)
			continue;
		for (int i = 0; i < column; i++)
			value = strtod(rest, &rest);
		sum += value;
	}
	free(line);
	fclose(file);
	return sum;
}

/* Of all other tasks. Their time leaves out interrupts on idle CPUs, so those are counted. */
struct activity {
	double task_ns;
	double interrupts;
};

static struct activity activity_so_far(void)
{
	struct activity all = { column_sum("/proc/schedstat", "cpu", 7),
				column_sum("/proc/stat", "intr", 1) };

	all.task_ns -= 1e9 * (double)clock() / CLOCKS_PER_SEC;
	return all;
}

static struct activity activity_per_second(void)
{
	const double seconds = (double)length_ms / 1000;
	struct activity before, after;

	/* The first call costs more than the others. */
	activity_so_far();
	usleep(SETTLING_MS * 1000);
	before = activity_so_far();
	usleep(length_ms * 1000);
	after = activity_so_far();
	return (struct activity){ (after.task_ns - before.task_ns) / seconds,
				  (after.interrupts - before.interrupts) / seconds };
}

/* What QPs that have each carried a message add to the machine's activity without them. */
static void idle(void **state)
{
	struct pair *pairs = own(OBJECT_HEAP, calloc(IDLE_CONNECTIONS, sizeof(*pairs)));
	struct activity without, with;
	struct end a, b;

	(void)state;
	host_init(&a, &client, (size_t)IDLE_CONNECTIONS * IDLE_SLICE, IDLE_CONNECTIONS, 1);
	host_init(&b, &server, (size_t)IDLE_CONNECTIONS * IDLE_SLICE, IDLE_CONNECTIONS, 1);
	without = activity_per_second();
	for (int i = 0; i < IDLE_CONNECTIONS; i++) {
		struct request r;

		connect_hosts(&pairs[i], &a, &b, IDLE_SLICE);
		r = request(&pairs[i].a, IBV_WR_SEND, 0, IDLE_SLICE);
		post(&r);
		expect_successes(a.send_cq, 1);
		expect_successes(b.recv_cq, 1);
	}
	with = activity_per_second();
	printf("cpu: %f\ninterrupts: %f\n", (with.task_ns - without.task_ns) / 1e9 * 100,
	       with.interrupts - without.interrupts);
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest scenarios[] = {
		cmocka_unit_test(scatter),	cmocka_unit_test(spread),
		cmocka_unit_test(registration), cmocka_unit_test(idle),
		cmocka_unit_test(features),
	};

	length_ms = argc == 5 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; length_ms > 0 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(scenarios[i].name, argv[1]) != 0)
			continue;
		port_open(&client, argv[3]);
		port_open(&server, argv[4]);
		return _cmocka_run_group_tests("benchmark", &scenarios[i], 1, NULL, NULL);
	}
	errx(EXIT_FAILURE,
	     "usage: verbs scatter|spread|registration|idle|features MS CLIENT SERVER\n"
	     "Each port is " PORT_SYNTAX ".");
}
