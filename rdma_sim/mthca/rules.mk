# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Guests get the model that the Makefile here builds. Tests on the host use sanitized ones.
CARD_SOURCES := $(wildcard rdma_sim/mthca/card/*.c)
CARD_SERVER_SOURCES := $(wildcard rdma_sim/mthca/server/*.c)

USER_C_SOURCES += $(CARD_SOURCES) $(CARD_SERVER_SOURCES)
