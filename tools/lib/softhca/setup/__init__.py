# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The set-ups of `softhca up`, on this machine or in a guest.

Unlike a lab, a set-up shares its machine: it changes no setting there, and touches only what it
has made.
"""
