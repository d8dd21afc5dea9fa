# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the InfiniHost model as $(O)/softhca-mthca. `softhca vm --hca` does so in its cache.
O ?= ../../build/mthca
CFLAGS ?= -O2 -g
SOURCES := $(patsubst ../%,%,$(wildcard ../hca/*/*.c ../mthca/*/*.c))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)

$(O)/softhca-mthca: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldeflate

$(O)/%.o: ../%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I.. $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d)
