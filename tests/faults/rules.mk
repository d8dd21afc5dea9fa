# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
FAULTS_SOURCES := $(wildcard tests/faults/*.c)
FAULTS_PROGRAMS := $(FAULTS_SOURCES:%.c=build/%)
FAULTS_SUPPORT := $(patsubst %.c,build/%.o,$(wildcard tests/verbs/support/*.c))

TEST_PROGRAMS += $(FAULTS_PROGRAMS)
USER_C_SOURCES += $(FAULTS_SOURCES)

$(FAULTS_PROGRAMS): build/%: %.c $(FAULTS_SUPPORT)
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -Werror -o $@ $^ -libverbs -lcmocka
