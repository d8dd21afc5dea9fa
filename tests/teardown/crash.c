// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process dies with objects live and traffic in flight. Its peer must get an error and go on. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/program.h"
#include "support/victim.h"

#define ROUNDS	5
#define LIFE_MS (6L * PATIENCE_MS)

static pthread_spinlock_t library_lock;

static void prepare_to_die(struct victim *v)
{
	victim_work(v, ROUNDS);
	assert_true(workload_post(&v->workload));
	v->board->dying = true;
}

static void segfault(struct victim *v)
{
	prepare_to_die(v);
	mprotect(v->board->loan, LOAN_SIZE, PROT_NONE);
	*v->board->loan = 0;
}

static void be_killed(struct victim *v)
{
	prepare_to_die(v);
	raise(SIGKILL);
}

static void leave_an_heir(struct victim *v)
{
	pid_t parent = getpid(), heir = fork();

	if (!heir) {
		/* The survivor adopts it, and it must not outlast that process too. */
		while (getppid() == parent)
			usleep(10000);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		return;
	}
	assert_true(heir > 0);
	v->board->heir = heir;
	be_killed(v);
}

static void unmap_first(struct victim *v)
{
	assert_ok(munmap(v->board->loan, LOAN_SIZE));
	segfault(v);
}

static void *keep_posting(void *victim)
{
	for (;;)
		victim_work(victim, 0);
	return NULL;
}

static void *spin(void *unused)
{
	pthread_spin_lock(&library_lock);
	return unused;
}

static void abort_holding_a_lock(struct victim *v, bool deregister)
{
	pthread_t poster, spinner;
	int enough;

	victim_work(v, ROUNDS);
	pthread_spin_init(&library_lock, PTHREAD_PROCESS_PRIVATE);
	pthread_spin_lock(&library_lock);
	assert_ok(pthread_create(&poster, NULL, keep_posting, v));
	assert_ok(pthread_create(&spinner, NULL, spin, NULL));

	if (deregister)
		assert_int_not_equal(ibv_dereg_mr(v->loan), 0);
	/* The survivor's rounds show that the region still works. */
	enough = v->board->survivor_rounds + ROUNDS;
	while (v->board->survivor_rounds < enough)
		usleep(1000);
	v->board->dying = true;
	abort();
}

static void abort_after_failed_deregistration(struct victim *v)
{
	abort_holding_a_lock(v, true);
}

/* For a driver whose deregistrations never fail */
static void abort_for_no_reason(struct victim *v)
{
	abort_holding_a_lock(v, false);
}

static void abort_with_a_window_bound(struct victim *v)
{
	open_window(&v->lender, v->loan, IBV_MW_TYPE_1);
	abort_after_failed_deregistration(v);
}

static const struct death {
	const char *name;
	void (*life)(struct victim *v);
	int signal;
} deaths[] = {
	{ "segfault", segfault, SIGSEGV },
	{ "killed", be_killed, SIGKILL },
	{ "child_holds_the_file", leave_an_heir, SIGKILL },
	{ "memory_unmapped", unmap_first, SIGSEGV },
	{ "lock_held", abort_for_no_reason, SIGABRT },
	{ "window_bound", abort_with_a_window_bound, SIGABRT },
	/* The caller has arranged for ibv_dereg_mr() to fail on the first end. */
	{ "deregistration_fails", abort_after_failed_deregistration, SIGABRT },
	{ 0 },
};

static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	assert_ok(waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

static enum ibv_wc_status outlive(struct survivor *s, pid_t pid)
{
	int64_t deadline = now_ms() + LIFE_MS;
	enum ibv_wc_status status = IBV_WC_SUCCESS;

	while (!status && !has_ended(pid)) {
		assert_true(now_ms() < deadline);
		status = survivor_round(s);
	}
	if (!s->board->dying)
		fail_case("too early: the victim has ended, or the survivor's status is '%s'",
			  ibv_wc_status_str(status));
	return status;
}

int main(int argc, char **argv)
{
	const struct death *death = deaths;
	enum ibv_wc_status status;
	struct workload afterwards;
	struct port ports[2];
	struct survivor s;

	while (argc == 4 && death->name && strcmp(death->name, argv[3]) != 0)
		death++;
	program_start(argc == 4 && death->name, "END END DEATH");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	port_open(&ports[0], argv[1]);
	port_open(&ports[1], argv[2]);

	survivor_start(&s, argv + 1, ports, death->life);
	status = outlive(&s, s.victim);
	assert_int_equal(reap(s.victim), death->signal);
	if (s.board->heir) {
		/* The objects belong to the file, and so they must still work. */
		assert_ok(status);
		for (int i = 0; i < ROUNDS; i++)
			assert_ok(survivor_round(&s));
		kill(s.board->heir, SIGKILL);
		assert_int_equal(reap(s.board->heir), SIGKILL);
	}
	printf("%s\n", ibv_wc_status_str(status ?: survivor_round(&s)));
	survivor_finish(&s);

	workload_create(&afterwards, &ports[0], &ports[1]);
	assert_true(workload_round(&afterwards));
	return destroy_all();
}
