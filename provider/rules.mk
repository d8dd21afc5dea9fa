# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# This file also works alone, from the top of the checkout: make -f provider/rules.mk provider
PYTHON ?= /usr/bin/python3
PROVIDER_OUT ?= build/provider
PROVIDER := $(PROVIDER_OUT)/libsofthca-rdmav34.so
PROVIDER_SOURCES := $(wildcard provider/*.c)
# rdma-core's private headers. The public ones are those of the installed library.
RDMA_CORE_HEADERS ?= build/rdma-core-headers
VERBS_H := /usr/include/infiniband/verbs.h
# A package's files keep their dates, so only the contents show that rdma-core was upgraded.
VERBS_STAMP := $(PROVIDER_OUT)/verbs-$(firstword $(shell cksum $(VERBS_H) 2>/dev/null)).stamp

PROVIDER_CPPFLAGS = -D_GNU_SOURCE -iquote . -isystem $(RDMA_CORE_HEADERS) \
	$(shell grep -qs IBV_QP_EX_WITH_FLUSH $(VERBS_H) && echo -DSHCA_HAVE_FLUSH)
# No vectors: see copy.h.
PROVIDER_CFLAGS := -std=gnu11 -O2 -g -fPIC -fvisibility=hidden -fno-plt -fno-tree-vectorize \
	-Wall -Wextra -Werror

PROVIDER_DIR ?= $(or $(shell pkg-config --variable=libdir libibverbs), \
	$(error pkg-config does not find libibverbs; set PROVIDER_DIR))/libibverbs
VERBS_CONFIG_DIR ?= /etc/libibverbs.d

TEST_PROGRAMS += $(PROVIDER)
USER_C_SOURCES += $(PROVIDER_SOURCES)
$(addprefix tidy/,$(PROVIDER_SOURCES)): USER_CPPFLAGS = $(PROVIDER_CPPFLAGS)
$(addprefix tidy/,$(PROVIDER_SOURCES)): | $(RDMA_CORE_HEADERS)

.PHONY: provider install-provider uninstall-provider

provider: $(PROVIDER) ## Build the libibverbs provider
	@:

build/rdma-core-headers:
	@mkdir -p $(@D)
	@headers=$$(PYTHONPATH=tools/lib $(PYTHON) -m softhca.vm.provider) && ln -sfn "$$headers" $@

$(VERBS_STAMP): $(VERBS_H)
	@mkdir -p $(@D)
	@rm -f $(@D)/verbs-*.stamp
	@touch $@

$(PROVIDER): $(wildcard provider/*.[ch]) provider/rules.mk kmod/abi.h $(VERBS_STAMP) \
		| $(RDMA_CORE_HEADERS)
	@$(CC) $(PROVIDER_CPPFLAGS) $(CPPFLAGS) $(PROVIDER_CFLAGS) $(CFLAGS) -shared -Wl,-z,defs \
		$(LDFLAGS) -o $@ $(PROVIDER_SOURCES) -libverbs

install-provider: $(PROVIDER) ## Install it, ahead of librxe
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_DIR)" $(PROVIDER)
	provider/register.sh add "$(DESTDIR)$(VERBS_CONFIG_DIR)"

uninstall-provider: ## Remove it
	provider/register.sh remove "$(DESTDIR)$(VERBS_CONFIG_DIR)"
	rm -f "$(DESTDIR)$(PROVIDER_DIR)/$(notdir $(PROVIDER))"
