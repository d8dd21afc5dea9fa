# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A header's fields, written as words.

    name:16         16 bits, shown in decimal       name:16x        shown in hexadecimal
    name:gid        a GID                           name:16x*32     an array
    name:bytes8     8 bytes                         name:text8      8 bytes of text
    name:rest       all the bytes that are left     -:4             reserved
    name:8=1        with a default                  name:8=auto     computed when it is built
    !name:8         part of a packet's summary
"""

import re
import socket
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

_WORD = re.compile(r"(!?)([\w-]+):([a-z]*)(\d*)(x?)(?:\*(\d+))?(?:=(\w+))?")

ALL: dict[str, "Layout"] = {}


class Field(NamedTuple):
    name: str
    kind: str               # decimal, hex, gid, bytes, text or rest
    start: int              # in bits
    bits: int               # of all its elements
    elements: int           # 0 unless it is an array
    default: int | None
    brief: bool
    names: Mapping[int, str]

    def show(self, value: int) -> str:
        if self.kind == "gid":
            return socket.inet_ntop(socket.AF_INET6, value.to_bytes(16))
        if self.kind == "text":
            return ascii(value.to_bytes(self.bits // 8).partition(b"\0")[0].decode("latin-1"))
        return self.names.get(value) or (hex(value) if self.kind == "hex" else str(value))


class Layout:
    """`names` name the values of fields. The fields of `trailer` come after the payload."""

    def __init__(self, name: str, words: str, trailer: "Layout | None" = None,
                 **names: Mapping[int, str]) -> None:
        self.name = name
        self.words = words
        self.trailer = trailer
        self.names = names
        if name:
            ALL[name] = self

    def __repr__(self) -> str:
        return self.name

    def within(self, name: str, before: str = "", after: str = "") -> "Layout":
        """A layout with more fields around these."""
        return Layout(name, f"{before} {self.words} {after}", None, **self.names)

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields: dict[str, Field] = {}
        start = reserved = 0
        for word in self.words.split():
            match = _WORD.fullmatch(word)
            assert match, f"{self.name} has the bad field {word}"
            brief, name, kind, size, is_hex, elements, default = match.groups("0")
            if name == "-":
                reserved += 1
                name = f"reserved{reserved}"
            assert name not in fields, f"{self.name} has two fields called {name}"
            bits = 128 if kind == "gid" else int(size or 0) * (8 if kind else int(elements) or 1)
            fields[name] = Field(name, kind or ("hex" if is_hex else "decimal"), start, bits,
                                 int(elements), None if default == "auto" else int(default, 0),
                                 bool(brief), self.names.get(name, {}))
            start += bits
        return fields

    @cached_property
    def size(self) -> int:
        return sum(field.bits for field in self.fields.values()) // 8

    @cached_property
    def brief(self) -> list[Field]:
        return [field for field in self.fields.values() if field.brief]

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        """Each field's shift and mask in the header, taken as one number."""
        return {field.name: (8 * self.size - field.start - field.bits, (1 << field.bits) - 1)
                for field in self.fields.values()}

    def read(self, data: bytes, offset: int = 0) -> dict[str, int]:
        """Every field as a number. The caller has checked that the header is all there."""
        whole = int.from_bytes(data[offset:offset + self.size])
        return {name: whole >> shift & mask for name, (shift, mask) in self._places.items()}

    def write(self, header: bytes, values: Mapping[str, int]) -> bytes:
        """`header` with some of its fields changed."""
        whole = int.from_bytes(header[:self.size])
        for name, value in values.items():
            shift, mask = self._places[name]
            whole = whole & ~(mask << shift) | (value & mask) << shift
        return whole.to_bytes(self.size) + header[self.size:]

    def show(self, values: Mapping[str, int]) -> list[str]:
        """The words that this header adds to a summary."""
        return [f"{field.name}={field.show(values[field.name])}" for field in self.brief]
