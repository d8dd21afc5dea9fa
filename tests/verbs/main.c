// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks verbs behaviour against the specification, between any two ports. */
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases/cases.h"

#define MAX_TESTS 1024

static const struct subject {
	const char *name;
	const struct verbs_case *cases;
} subjects[] = {
	{ "transfer", transfer_cases },
	{ "atomic", atomic_cases },
	{ "placement", placement_cases },
	{ "datagram", datagram_cases },
	{ "multicast", multicast_cases },
	{ "completion", completion_cases },
	{ "srq", srq_cases },
	{ "window", window_cases },
	{ "state", state_cases },
	{ "reliability", reliability_cases },
	{ "protection", protection_cases },
	{ "bad_request", bad_request_cases },
	{ "doorbell", doorbell_cases },
	{ "posting", posting_cases },
	{ "provider", provider_cases },
	{ "residue", residue_cases },
	{ "limit", limit_cases },
	{ "stream", stream_cases },
	{ "xrc", xrc_cases },
	{ "paging", paging_cases },
	{ "foreign_memory", foreign_memory_cases },
	{ "domain", domain_cases },
	{ "clock", clock_cases },
	{ "huge", huge_cases },
};

static struct instance {
	char name[128];
	void (*run)(struct pair *p);
	const void *row;
} instances[MAX_TESTS];
static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

static struct port ports[2];

static void run_instance(void **state)
{
	const struct instance *instance = *state;
	struct pair pair = { .row = instance->row };

	pair_init(&pair, &ports[0], &ports[1]);
	instance->run(&pair);
}

static int tear_down(void **state)
{
	(void)state;
	return destroy_all();
}

static bool is_selected(const char *name, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, name, 0))
			return true;
	return !*patterns;
}

static void add_test(const char *subject, const struct verbs_case *c, const void *row,
		     char **patterns)
{
	struct instance *instance = &instances[test_count];

	if (test_count == MAX_TESTS)
		errx(EXIT_FAILURE, "too many cases");
	snprintf(instance->name, sizeof(instance->name), "%s.%s%s%s", subject, c->name,
		 row ? "." : "", row ? *(const char *const *)row : "");
	if (!is_selected(instance->name, patterns))
		return;
	instance->run = c->run;
	instance->row = row;
	tests[test_count++] = (struct CMUnitTest){
		.name = instance->name,
		.test_func = run_instance,
		.teardown_func = tear_down,
		.initial_state = instance,
	};
}

static void add_subject(const struct subject *subject, char **patterns)
{
	for (const struct verbs_case *c = subject->cases; c->name; c++) {
		const char *rows = c->rows;

		if (!rows) {
			add_test(subject->name, c, NULL, patterns);
			continue;
		}
		for (size_t i = 0; i < c->row_count; i++)
			add_test(subject->name, c, rows + i * c->row_size, patterns);
	}
}

static void select_tests(char **patterns)
{
	for (size_t i = 0; i < COUNT_OF(subjects); i++)
		add_subject(&subjects[i], patterns);
	if (!test_count)
		errx(EXIT_FAILURE, "no case matches");
}

int main(int argc, char **argv)
{
	if (argc >= 2 && !strcmp(argv[1], "--list")) {
		select_tests(argv + 2);
		for (size_t i = 0; i < test_count; i++)
			puts(tests[i].name);
		return EXIT_SUCCESS;
	}
	if (argc < 3) {
		fputs("usage: verbs_test END END [PATTERN...]\n"
		      "       verbs_test --list [PATTERN...]\n"
		      "END is " PORT_SYNTAX "; the first is the requester.\n",
		      stderr);
		return EXIT_FAILURE;
	}
	select_tests(argv + 3);
	port_open(&ports[0], argv[1]);
	port_open(&ports[1], argv[2]);
	if (_cmocka_run_group_tests("verbs", tests, test_count, NULL, NULL))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
