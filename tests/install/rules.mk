# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
TEST_PACKAGES += groff-base
SLOW_TEST_PACKAGES += mmdebstrap
