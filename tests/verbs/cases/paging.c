// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* On-demand paging: the device follows whatever the process does to its memory. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/memory.h"
#include "cases.h"

#define PAGE	   4096
#define READ_WRITE (PROT_READ | PROT_WRITE)

static const struct row {
	const char *name;
	enum ibv_wr_opcode opcode;
	bool implicit;
} rows[] = {
	{ "send", IBV_WR_SEND, false },
	{ "write", IBV_WR_RDMA_WRITE, false },
	{ "read", IBV_WR_RDMA_READ, false },
	{ "implicit_send", IBV_WR_SEND, true },
	{ "implicit_read", IBV_WR_RDMA_READ, true },
};

static void connect_paging(struct pair *p, enum ibv_qp_type type, bool implicit)
{
	end_page_on_demand(&p->a, implicit);
	end_page_on_demand(&p->b, implicit);
	pair_connect(p, type);
}

static void discard(struct end *end)
{
	assert_ok(madvise(end->buffer, BUFFER_SIZE, MADV_DONTNEED));
	memset(end->model, 0, BUFFER_SIZE);
}

static size_t resident_pages(const struct end *end)
{
	unsigned char resident[BUFFER_SIZE / PAGE];
	size_t count = 0;

	assert_ok(mincore(end->buffer, BUFFER_SIZE, resident));
	for (size_t i = 0; i < sizeof(resident); i++)
		count += resident[i] & 1;
	return count;
}

static void pages_come_in_again_after_they_are_discarded(struct pair *p)
{
	const struct row *row = p->row;

	connect_paging(p, IBV_QPT_RC, row->implicit);
	for (int round = 0; round < 3; round++) {
		transfer(&p->a, row->opcode, 100, BUFFER_SIZE - 200);
		discard(&p->a);
		discard(&p->b);
	}
}

static void only_the_pages_that_are_used_come_in(struct pair *p)
{
	struct request r;

	/* A kernel with no transparent huge pages, such as an RT one, rejects this advice. */
	if (madvise(p->b.buffer, MAPPING_BYTES, MADV_NOHUGEPAGE))
		assert_int_equal(errno, EINVAL);
	discard(&p->b);
	connect_paging(p, IBV_QPT_RC, false);
	assert_int_equal(resident_pages(&p->b), 0);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 5UL * PAGE, 8);
	post(&r);
	complete(&r);
	assert_int_equal(resident_pages(&p->b), 1);
}

static void memory_that_is_moved_in_replaces_the_old(struct pair *p)
{
	uint8_t *spare = p->b.buffer + MAPPING_BYTES - 4UL * PAGE;
	struct request r;

	connect_paging(p, IBV_QPT_RC, false);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE);
	fill_random(spare, PAGE);
	memcpy(p->b.model, spare, PAGE);
	assert_ptr_equal(mremap(spare, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, p->b.buffer),
			 p->b.buffer);
	r = request(&p->a, IBV_WR_RDMA_READ, 0, 2 * PAGE);
	run(&r);
}

static void unmapped_memory_fails_its_requests_until_it_is_back(struct pair *p)
{
	struct request r;

	connect_paging(p, IBV_QPT_RC, true);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, PAGE);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, PAGE);
	assert_ok(munmap(p->b.buffer, PAGE));
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);

	assert_ptr_equal(mmap(p->b.buffer, PAGE, READ_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
			 p->b.buffer);
	pair_reconnect(p);
	run(&r);
	assert_ok(munmap(p->a.buffer, PAGE));
	post(&r);
	expect_send_status(&r, IBV_WC_LOC_PROT_ERR);
}

static void read_only_memory_is_read_but_never_written(struct pair *p)
{
	struct request r;

	connect_paging(p, IBV_QPT_RC, false);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, PAGE);
	assert_ok(mprotect(p->b.buffer, BUFFER_SIZE, PROT_READ));
	r = request(&p->a, IBV_WR_RDMA_READ, 0, BUFFER_SIZE);
	run(&r);
	store_word(&p->a, 0, 1);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 8);
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
	expect_as_modelled(&p->b);
}

static void implicit_region_ends_where_user_memory_does(struct pair *p)
{
	struct request r;

	connect_paging(p, IBV_QPT_RC, true);
	r = request(&p->a, IBV_WR_RDMA_READ, 0, 8);
	request_set_target(&r, 0xffffffff81000000, p->b.mr->rkey);
	post(&r);
	expect_send_status(&r, IBV_WC_REM_ACCESS_ERR);
	expect_event(p->b.context, IBV_EVENT_QP_ACCESS_ERR, p->b.qp);
	expect_as_modelled(&p->a);
}

static void secret_memory_is_out_of_reach(struct pair *p)
{
	int secret = (int)syscall(SYS_memfd_secret, 0);
	struct request r;

	if (secret < 0)
		skip_case("the kernel has no secret memory");
	connect_paging(p, IBV_QPT_RC, true);
	assert_ok(ftruncate(secret, PAGE));
	assert_ptr_equal(mmap(p->a.buffer, PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, secret, 0),
			 p->a.buffer);
	close(secret);
	store_word(&p->a, 0, 1);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, 8);
	post(&r);
	expect_send_status(&r, IBV_WC_LOC_PROT_ERR);
}

static void write_after_a_fork_reaches_the_parent_alone(struct pair *p)
{
	int go[2], status;
	pid_t child;
	char byte;

	connect_paging(p, IBV_QPT_RC, false);
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE);
	assert_ok(pipe(go));
	child = fork();
	if (!child) {
		close(go[1]);
		_exit(read(go[0], &byte, 1) || memcmp(p->b.buffer, p->b.model, BUFFER_SIZE) != 0);
	}
	transfer(&p->a, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE);
	close(go[0]);
	close(go[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

struct churn {
	uint8_t *memory;
	atomic_bool stop;
};

/* Takes the pages away from the device in ways that keep their contents. */
static void *churn(void *argument)
{
	struct churn *job = argument;

	while (!job->stop) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
		mprotect(job->memory, BUFFER_SIZE, READ_WRITE | PROT_EXEC);
		mprotect(job->memory, BUFFER_SIZE, READ_WRITE);
		usleep(2000);
	}
	return NULL;
}

static void no_write_is_lost_while_another_thread_forks(struct pair *p)
{
	static struct churn job;
	pthread_t thread;

	connect_paging(p, IBV_QPT_RC, false);
	job = (struct churn){ .memory = p->b.buffer };
	assert_ok(pthread_create(&thread, NULL, churn, &job));
	for (int i = 0; i < 20; i++)
		transfer(&p->a, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE);
	job.stop = true;
	assert_ok(pthread_join(thread, NULL));
}

static void region_may_go_while_its_faults_are_under_way(struct pair *p)
{
	enum ibv_wc_status status;
	struct request r;

	connect_paging(p, IBV_QPT_RC, false);
	discard(&p->a);
	r = request(&p->a, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE);
	post(&r);
	assert_ok(destroy(p->a.mr));
	status = next_completion(p->a.send_cq).status;
	assert_true(status == IBV_WC_SUCCESS || status == IBV_WC_LOC_PROT_ERR);
}

static int prefetch(const struct end *end, uint64_t offset, uint32_t lkey)
{
	struct ibv_sge range = { address_of(end, offset), BUFFER_SIZE, lkey };

	return ibv_advise_mr(end->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH,
			     &range, 1);
}

/* Nothing would send it again. */
static void prefetched_memory_takes_an_unreliable_message(struct pair *p)
{
	port_need_own_provider(p->b.port);
	connect_paging(p, IBV_QPT_UC, false);
	discard(&p->b);
	assert_ok(prefetch(&p->b, 0, p->b.mr->lkey));
	assert_int_equal(resident_pages(&p->b), BUFFER_SIZE / PAGE);
	transfer(&p->a, IBV_WR_SEND, 0, BUFFER_SIZE);
}

static void prefetch_checks_its_key_and_range(struct pair *p)
{
	struct ibv_mr *read_only, *pinned;

	port_need_own_provider(p->b.port);
	connect_paging(p, IBV_QPT_RC, false);
	read_only = end_register(&p->b, 0, BUFFER_SIZE, IBV_ACCESS_ON_DEMAND);
	pinned = end_register(&p->b, 0, BUFFER_SIZE, FULL_ACCESS);
	assert_int_equal(prefetch(&p->b, 0, p->b.mr->lkey ^ 1), ENOENT);
	assert_int_equal(prefetch(&p->b, 2UL * PAGE, p->b.mr->lkey), EFAULT);
	assert_int_equal(prefetch(&p->b, 0, read_only->lkey), EPERM);
	assert_int_equal(prefetch(&p->b, 0, pinned->lkey), EINVAL);
}

const struct verbs_case paging_cases[] = {
	CASE_PER_ROW(pages_come_in_again_after_they_are_discarded, rows),
	CASE(only_the_pages_that_are_used_come_in),
	CASE(memory_that_is_moved_in_replaces_the_old),
	CASE(unmapped_memory_fails_its_requests_until_it_is_back),
	CASE(read_only_memory_is_read_but_never_written),
	CASE(implicit_region_ends_where_user_memory_does),
	CASE(secret_memory_is_out_of_reach),
	CASE(write_after_a_fork_reaches_the_parent_alone),
	CASE(no_write_is_lost_while_another_thread_forks),
	CASE(region_may_go_while_its_faults_are_under_way),
	CASE(prefetched_memory_takes_an_unreliable_message),
	CASE(prefetch_checks_its_key_and_range),
	{},
};
