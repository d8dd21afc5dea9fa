# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# These link the card as the engine's host. tests/fuzz/test_fuzz.py runs the fuzzers.
CARD_FUZZERS := $(patsubst tests/mthca/%.c,build/fuzz/%,$(wildcard tests/mthca/fuzz_*.c))
CARD_DRIVER := $(addprefix tests/mthca/,driver.c setup.c requests.c)
CARD_ETHERNET := $(addprefix rdma_sim/mthca/server/,cable.c ethernet.c)

# $(call card_objects,FLAVOUR,SOURCES) names what a program links: SOURCES, the card and the engine.
card_objects = $(patsubst %.c,build/$1/%.o,$2 $(CARD_SOURCES) $(HCA_SOURCES))

TEST_PROGRAMS += build/sanitized/softhca-mthca build/sanitized/card_test $(CARD_FUZZERS)
USER_C_SOURCES += $(wildcard tests/mthca/*.c)

build/sanitized/softhca-mthca: $(call card_objects,sanitized,$(CARD_SERVER_SOURCES))
	@$(SIM_CC_sanitized) -o $@ $^ $(SIM_LIBS)

build/sanitized/card_test: $(call card_objects,sanitized,tests/mthca/card_test.c $(CARD_DRIVER))
	@$(SIM_CC_sanitized) -o $@ $^ $(SIM_LIBS) -lcmocka

$(CARD_FUZZERS): build/fuzz/%: build/fuzz/tests/mthca/%.o \
		$(call card_objects,fuzz,$(CARD_DRIVER) $(CARD_ETHERNET))
	@$(SIM_CC_fuzz) -fsanitize=fuzzer -o $@ $^ $(SIM_LIBS)
