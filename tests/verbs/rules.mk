# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
VERBS_OUT := build/tests/verbs
VERBS_SOURCES := $(wildcard tests/verbs/*.c tests/verbs/*/*.c)
VERBS_OBJECTS := $(VERBS_SOURCES:%.c=build/%.o)
VERBS_TOOLS := $(patsubst %.c,build/%,$(wildcard tests/verbs/tools/*.c))

TEST_PROGRAMS += $(VERBS_OUT)/verbs_test $(VERBS_TOOLS)
USER_C_SOURCES += $(VERBS_SOURCES)
USER_CPPFLAGS += -D_GNU_SOURCE

$(VERBS_OBJECTS): build/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -Werror -MMD -MP -c -o $@ $<

$(VERBS_OUT)/verbs_test: $(VERBS_OUT)/main.o $(filter $(VERBS_OUT)/cases/%,$(VERBS_OBJECTS))
$(VERBS_TOOLS): %: %.o
$(VERBS_OUT)/verbs_test $(VERBS_TOOLS): $(filter $(VERBS_OUT)/support/%,$(VERBS_OBJECTS))
	@$(CC) -o $@ $^ -libverbs -lcmocka

-include $(VERBS_OBJECTS:.o=.d)
