# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the command's parsers accept. Only this file uses the private parts of argparse."""

import argparse
from dataclasses import dataclass

from softhca import cli


@dataclass(frozen=True)
class Argument:
    flags: list[str]
    takes_value: bool
    metavar: str
    choices: list[str]
    synopsis: str
    help: str


@dataclass(frozen=True)
class Command:
    """With `verbatim`, the lines of the description and the epilog are not to be refilled."""

    summary: str
    usage: str
    description: str
    epilog: str
    verbatim: bool
    arguments: list[Argument]


def top() -> Command:
    return _describe(cli.make_parser(""), "tools for the softhca software RDMA adapter")


def subcommands() -> dict[str, Command]:
    listed = _subparsers(cli.make_parser(""))._choices_actions
    return {entry.dest: _describe(_subparsers(cli.make_parser(entry.dest)).choices[entry.dest],
                                  (entry.help or "") % ()) for entry in listed}


def _subparsers(parser: argparse.ArgumentParser) -> (
        "argparse._SubParsersAction[argparse.ArgumentParser]"):
    return next(each for each in parser._actions if isinstance(each, argparse._SubParsersAction))


def _describe(parser: argparse.ArgumentParser, summary: str) -> Command:
    formatter = argparse.HelpFormatter(parser.prog)
    arguments = [
        Argument(list(action.option_strings), action.nargs != 0, str(action.metavar or ""),
                 [str(choice) for choice in action.choices or ()],
                 formatter._format_action_invocation(action),
                 formatter._expand_help(action) if action.help else "")
        for action in parser._actions if action.help != argparse.SUPPRESS]
    return Command(summary, " ".join(parser.format_usage().split()[1:]), parser.description or "",
                   parser.epilog or "",
                   parser.formatter_class is argparse.RawDescriptionHelpFormatter, arguments)
