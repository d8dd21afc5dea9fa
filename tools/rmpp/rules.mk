# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
RMPP := build/tools/softhca-rmpp
RMPP_SOURCES := $(wildcard tools/rmpp/*.c)

TEST_PROGRAMS += $(RMPP)
USER_C_SOURCES += $(RMPP_SOURCES)

$(RMPP): $(RMPP_SOURCES) $(wildcard tools/rmpp/*.h)
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) -std=gnu11 -O2 -g -Wall -Wextra -Werror $(CFLAGS) $(LDFLAGS) -o $@ \
		$(RMPP_SOURCES) -libumad
