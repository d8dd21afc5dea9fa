# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Nothing here loads a module into this machine's kernel: kernel code runs only in guests.

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

# Debian's Python packages belong to Debian's interpreter.
PYTHON := /usr/bin/python3
DEV := PYTHONPATH=tools/lib $(PYTHON) tools/dev
KERNEL ?= 6.12
JOBS := $(shell nproc)

BUILD_PACKAGES := python3 gcc libc6-dev binutils libelf1 kmod xz-utils
VM_PACKAGES := $(BUILD_PACKAGES) qemu-system-x86 busybox-static libibverbs-dev mount
UP_PACKAGES := $(VM_PACKAGES) iproute2 ibverbs-providers ibverbs-utils rdmacm-utils opensm
DEMO_PACKAGES := $(UP_PACKAGES) perftest infiniband-diags libibumad-dev
HEADER_PACKAGES := libibverbs-dev librdmacm-dev libibumad-dev libcmocka-dev libdeflate-dev pkgconf
# The libraries are for the NFS server's tools, which the tests unpack but do not install.
CLIENT_PACKAGES := ucx-utils libfabric-bin qperf dapl2-utils libtirpc3 libwrap0
SLOW_TEST_PACKAGES := openmpi-bin python3-mpi4py
TEST_PACKAGES := $(DEMO_PACKAGES) $(HEADER_PACKAGES) $(CLIENT_PACKAGES) \
	python3-pytest python3-pyverbs \
	python3-scapy tshark tcpdump ethtool nftables iptables iputils-ping procps ibutils iperf3 \
	clang libclang-rt-dev
DEBUG_KERNEL_PACKAGES := flex bison bc lz4 perl libelf-dev libssl-dev
LINT_PACKAGES := $(BUILD_PACKAGES) $(HEADER_PACKAGES) clang-format clang-tidy sparse perl \
	flake8 mypy shellcheck

# Each rules.mk builds under build/ and adds to these.
TEST_PROGRAMS :=
USER_C_SOURCES :=
USER_CPPFLAGS :=
include $(wildcard provider/rules.mk rdma_sim/*/rules.mk tests/*/rules.mk tools/*/rules.mk)
include packaging/rules.mk

C_FILES = $(sort $(shell find $(wildcard kmod netdev provider rdma_sim tests tools) -name '*.[ch]'))
SHELL_FILES = .ci/run tools/install-packages $(PACKAGING_SCRIPTS) \
	$(shell find $(wildcard kmod provider tools tests) -name '*.sh')
PYTHON_FILES := tools/softhca tools/lib tools/dev packaging
TIDY_CHECKS := $(addprefix tidy/,$(sort $(USER_C_SOURCES)))

.PHONY: help demo vm-packages test test-all module programs lint format clean
.PHONY: lint-format lint-kernel lint-python lint-shell $(TIDY_CHECKS)

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 20

demo: ## Run rping, a short benchmark and an InfiniBand subnet in a guest
	@tools/install-packages $(DEMO_PACKAGES)
	@$(DEV)/demo.py --kernel $(KERNEL)

vm-packages: ## Install the Debian packages that tools/softhca vm needs
	@tools/install-packages $(UP_PACKAGES)

test: ## Run the tests, with guests on Linux 6.12; PYTEST_ARGS='-k rping' selects some
	@tools/install-packages $(TEST_PACKAGES)
	@$(MAKE) -j$(JOBS) programs
	@$(PYTHON) -m pytest --kernel $(KERNEL) $(PYTEST_ARGS)

test-all: ## Run the slow tests too, on every series, PREEMPT_RT and the debug kernel
	@tools/install-packages $(TEST_PACKAGES) $(SLOW_TEST_PACKAGES) $(DEBUG_KERNEL_PACKAGES)
	@$(MAKE) -j$(JOBS) programs
	@$(PYTHON) -m pytest --slow $(addprefix --kernel ,6.1 6.12 7.3 6.12-rt debug) $(PYTEST_ARGS)
	@$(PYTHON) -m pytest --debian-13 --kernel 7.3 $(or $(PYTEST_ARGS),tests/guest)

module: ## Only compile softhca.ko, for any KERNEL of docs/kernels.md
	@tools/install-packages $(BUILD_PACKAGES)
	@$(DEV)/compile.py --kernel $(KERNEL)

programs: $(TEST_PROGRAMS)
	@:

lint: ## Check the format of all code, and run the static analysers
	@tools/install-packages $(LINT_PACKAGES)
	@$(MAKE) -j$(JOBS) --keep-going --output-sync \
		lint-format lint-kernel lint-python lint-shell $(TIDY_CHECKS)
	@echo 'lint: clean'

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-kernel:
	@$(DEV)/lint_kernel.py

lint-python:
	@$(PYTHON) -m flake8 $(PYTHON_FILES) tests
	@$(PYTHON) -m mypy tools/lib tools/dev packaging
	@$(PYTHON) -m mypy tools/softhca

lint-shell:
	@shellcheck $(SHELL_FILES)

$(TIDY_CHECKS): tidy/%:
	@output=$$(clang-tidy --quiet $* -- -std=gnu11 $(USER_CPPFLAGS) 2>&1) || \
		{ printf '%s\n' "$$output"; exit 1; }

format: ## Reformat the C files
	@tools/install-packages clang-format
	clang-format -i $(C_FILES)

clean: ## Remove build/; kernels stay in ~/.cache/softhca
	rm -rf build
