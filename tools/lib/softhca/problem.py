# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Something that is wrong, told so that a user can put it right."""

from typing import NamedTuple


class Problem(NamedTuple):
    cause: str
    remedy: str
