# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`make bench`: softhca against rxe, siw and TCP. docs/benchmark.md describes the method."""
