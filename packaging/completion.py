# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Completion for bash: completion.bash, and a table of what the parsers accept."""

import shlex
from pathlib import Path

import parsers
from softhca.vm import hca, kernel

# These also take values that no list can hold, so their parsers have no choices.
# completion.bash replaces the word DEVICE with the devices of the moment.
_SUGGESTIONS = {"--kernel": kernel.NAMES, "--hca": hca.CARDS, "DEVICE": ["DEVICE"]}


def script() -> str:
    table = {}
    commands = parsers.subcommands()
    for name, command in {"": parsers.top(), **commands}.items():
        operands = [each for each in command.arguments if not each.flags]
        table[f"{name}:-"] = [flag for each in command.arguments for flag in each.flags]
        table[f"{name}:"] = _values(operands[0]) if operands else []
        table |= {f"{name}:{flag}": _values(each)
                  for each in command.arguments if each.takes_value for flag in each.flags}
    rows = "".join(f"\t[{shlex.quote(key)}]={shlex.quote(' '.join(words))}\n"
                   for key, words in table.items())
    return f"{Path(__file__).with_suffix('.bash').read_text()}\n_softhca_words=(\n{rows})\n"


def _values(argument: parsers.Argument) -> list[str]:
    return argument.choices or [word for name in (*argument.flags, argument.metavar)
                                for word in _SUGGESTIONS.get(name, ())]
