# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The `softhca` command."""

import argparse
import importlib
import signal
import sys
from pathlib import Path

from softhca import Error, __version__, commands

FAILED = 125


def main() -> int:
    options = make_parser(sys.argv[1] if len(sys.argv) > 1 else "").parse_args()

    # Leaving by an exception lets a guest and its files be cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        status: int = options.run(options)
    except (Error, OSError) as error:
        print(f"softhca: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


def make_parser(first_word: str) -> argparse.ArgumentParser:
    """A parser for the subcommand that `first_word` names, or else one that lists them all."""
    parser = argparse.ArgumentParser(
        prog="softhca", description="Tools for the softhca software RDMA adapter.")
    parser.add_argument("--version", action="version", version=f"softhca {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    sources = {path.stem: path for path in Path(commands.__file__).parent.glob("[!_]*.py")}
    if first_word in sources:
        module = importlib.import_module(f"{commands.__name__}.{first_word}")
        subparser = subparsers.add_parser(first_word, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    else:
        for name, path in sorted(sources.items()):
            subparsers.add_parser(name, help=_summary(path))
    return parser


def _summary(source: Path) -> str:
    """Read from the source, because importing some subcommands takes seconds in a guest."""
    import ast

    line = (ast.get_docstring(ast.parse(source.read_bytes())) or "").partition("\n")[0]
    return (line[:1].lower() + line[1:]).rstrip(".").replace("%", "%%")
