# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A test compiles this one itself, as its user would.
USER_C_SOURCES += tests/install/user_program.c

TEST_PACKAGES += groff-base
TEST_PACKAGES += python3-yaml
SLOW_TEST_PACKAGES += mmdebstrap
