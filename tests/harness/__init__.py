# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Support for the tests that run in a guest."""

from softhca.vm.modules import CHECKOUT

BUILD = CHECKOUT / "build"
