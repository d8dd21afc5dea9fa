# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Choosing the libibverbs provider that drives softhca's devices for a program."""

from collections.abc import Mapping
from pathlib import Path

from softhca.userland import Userland
from softhca.vm import provider

# `stock` is whatever libibverbs finds installed.
NAMES = ("softhca", "stock")
DEFAULT = "softhca"

_VARIABLES = tuple(provider.environment(Path()))

_userland: Userland | None = None


def build_for(userland: Userland | None) -> None:
    """From now on ours is built for that release's libibverbs, or for this machine's."""
    global _userland
    _userland = userland


def library() -> Path:
    """Ours, built if need be."""
    return provider.build(_userland.root, _userland.make) if _userland else provider.build()


def environment(name: str, base: Mapping[str, str]) -> dict[str, str]:
    """`base`, changed so that programs use that provider."""
    if name not in NAMES:
        raise ValueError(f"the provider is {' or '.join(NAMES)}, not {name!r}")
    kept = {variable: value for variable, value in base.items() if variable not in _VARIABLES}
    return kept if name == "stock" else kept | provider.environment(library())


def prefix(name: str) -> list[str]:
    """Words to put before one command, which then uses that provider whatever others do."""
    return ["env", *(f"--unset={variable}" for variable in _VARIABLES),
            *map("=".join, environment(name, {}).items())]
