# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# mypy checks the plugin against pytest's own annotations.
LINT_PACKAGES += python3-pytest
