# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Manual pages, made from what the programs say of themselves."""

import re
from collections.abc import Iterable

import parsers
from softhca import __version__

_ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq"})


def command_pages() -> dict[str, str]:
    """The page of `softhca`, and one for each subcommand."""
    commands = parsers.subcommands()
    pages = {f"softhca-{name}": _command_page(f"softhca-{name}", command, "", ["softhca(1)"])
             for name, command in commands.items()}
    listing = _list((name, command.summary) for name, command in commands.items())
    pages["softhca"] = _command_page("softhca", parsers.top(), listing,
                                     [f"{name}(1)" for name in pages])
    return pages


def page_from_help(name: str, summary: str, text: str) -> str:
    return _page(name, summary, {"SYNOPSIS": _verbatim(text)}, ["softhca(1)"])


def _command_page(name: str, command: parsers.Command, listing: str, related: list[str]) -> str:
    prose = _verbatim if command.verbatim else _paragraphs
    return _page(name, command.summary, {
        "SYNOPSIS": _escape(command.usage),
        "DESCRIPTION": prose(command.description),
        "COMMANDS": listing,
        "OPTIONS": _list((each.synopsis, each.help) for each in command.arguments if each.help),
        "NOTES": prose(command.epilog),
    }, related)


def _page(name: str, summary: str, sections: dict[str, str], related: list[str]) -> str:
    sections = {"NAME": _escape(f"{name} - {summary}"), **sections,
                "SEE ALSO": _escape(", ".join([*related, "softhca(7)"]))}
    return (f'.TH {_escape(name.upper())} 1 "" "softhca {__version__}"\n.nh\n.ad l\n'
            + "".join(f'.SH "{title}"\n{body}\n' for title, body in sections.items() if body))


def _list(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f".TP\n\\fB{_escape(term)}\\fR\n{_escape(text)}" for term, text in entries)


def _paragraphs(text: str) -> str:
    return "\n.PP\n".join(_escape(" ".join(part.split())) for part in text.strip().split("\n\n"))


def _verbatim(text: str) -> str:
    return text and f".nf\n{_escape(text.rstrip())}\n.fi"


def _escape(text: str) -> str:
    bold = re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text.translate(_ESCAPES))
    return re.sub(r"(?m)^\.", r"\\&.", bold)
