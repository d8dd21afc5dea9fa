# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a user needs to know of a set-up, for people and for scripts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields


@dataclass(frozen=True)
class End:
    """A device. On InfiniBand, `netdev` and `address` are those of its IPoIB interface."""

    device: str
    netns: str | None
    netdev: str
    address: str
    gid_index: int
    lid: int | None


def table(ends: Sequence[End]) -> str:
    rows = [[field.name.upper() for field in fields(End)]]
    rows += [["-" if value is None else str(value) for value in asdict(end).values()]
             for end in ends]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def variables(ends: Sequence[End]) -> dict[str, str]:
    return {f"SOFTHCA_{key.upper()}{number}": str(value) for number, end in enumerate(ends)
            for key, value in asdict(end).items() if value is not None}
