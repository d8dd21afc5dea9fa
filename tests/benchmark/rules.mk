# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
BENCH_OUT := build/tests/benchmark
BENCH_PROGRAMS := $(BENCH_OUT)/engine $(BENCH_OUT)/verbs
BENCH_PACKAGES := $(DEMO_PACKAGES) $(HEADER_PACKAGES) iperf3 ethtool libtirpc3 libwrap0 \
	openmpi-bin netpipe-openmpi python3-matplotlib

TEST_PROGRAMS += $(BENCH_PROGRAMS)
SLOW_TEST_PACKAGES += python3-matplotlib
USER_C_SOURCES += $(wildcard tests/benchmark/*.c)

SIM_CC_optimised := $(CC) -O2
$(eval $(call sim_flavour,optimised))

$(BENCH_OUT)/engine: $(call sim_objects,optimised,tests/benchmark/engine.c)
	@mkdir -p $(@D)
	@$(CC) -o $@ $^ $(SIM_LIBS)

$(BENCH_OUT)/verbs: build/optimised/tests/benchmark/verbs.o build/tests/scale/crowd.o \
		$(patsubst %.c,build/%.o,$(wildcard tests/verbs/support/*.c))
	@mkdir -p $(@D)
	@$(CC) -o $@ $^ -libverbs -lcmocka

.PHONY: bench
bench: ## Compare softhca with rxe, siw and TCP; see BENCH_ARGS=--help
	@tools/install-packages $(BENCH_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(RMPP) $(BENCH_PROGRAMS)
	@PYTHONPATH=tools/lib:tools/dev $(PYTHON) -m bench --kernel $(KERNEL) $(BENCH_ARGS)
