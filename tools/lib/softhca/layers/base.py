# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Making a scapy class of a Layout."""

from collections.abc import Iterator
from ipaddress import IPv6Address
from types import new_class
from typing import Any, ClassVar

from scapy import fields
from scapy.packet import Packet, Raw

from softhca.wire import mad
from softhca.wire.layout import Field, Layout

CLASSES: dict[Layout, type["Layer"]] = {}


class _Number(fields.BitField):
    """Takes a value's name, or a GID's text, in place of the number."""

    __slots__ = ["_field"]

    def __init__(self, field: Field) -> None:
        self._field = field
        super().__init__(field.name, field.default, field.bits)

    def any2i(self, packet: Packet, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if self._field.kind == "gid":
            return int(IPv6Address(value))
        for number, name in self._field.names.items():
            if name == value:
                return number
        raise ValueError(f"{self.name} has no value called {value!r}")

    def i2repr(self, packet: Packet, value: Any) -> str:
        return self._field.show(value) if isinstance(value, int) else repr(value)


class _Array(fields.FieldListField):
    """Elements that are left out are zero."""

    __slots__ = ["_elements"]

    def __init__(self, field: Field) -> None:
        self._elements = field.elements
        super().__init__(field.name, [], _Number(field._replace(bits=field.bits // field.elements)),
                         count_from=lambda _: field.elements)

    def i2m(self, packet: Packet, value: list[int]) -> list[int]:
        return [*value, *[0] * self._elements][:self._elements]


def _scapy_field(field: Field) -> Any:
    if field.elements:
        return _Array(field)
    if field.kind == "rest":
        return fields.StrField(field.name, b"")
    if field.kind == "text":
        return fields.StrFixedLenField(field.name, b"", field.bits // 8)
    if field.kind == "bytes":
        return fields.XStrFixedLenField(field.name, b"", field.bits // 8)
    return _Number(field)


def fields_of(layout: Layout) -> list[Any]:
    """A trailer's fields come last. Layer moves their bytes past the payload."""
    return [_scapy_field(field) for part in (layout, layout.trailer) if part
            for field in part.fields.values()]


class Layer(Packet):
    """A subclass sets `layout`, and `fields_desc` from it."""

    layout: ClassVar[Layout]
    # Scripts that ask for scapy's own BTH, GRH or AETH find these.
    match_subclass = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        CLASSES.setdefault(cls.layout, cls)

    @classmethod
    def fits(cls, data: bytes) -> bool:
        return len(data) >= cls.layout.size + (cls.layout.trailer.size if cls.layout.trailer else 0)

    def followers(self) -> list[Layout] | None:
        """The headers that this one puts after itself, or None if a lower one decides."""
        return None

    def automatic(self, payload: bytes) -> dict[str, int]:
        """Values for those fields of the header that are None."""
        return {}

    def join(self, header: bytes, payload: bytes, trailer: bytes) -> bytes:
        return header + payload + trailer

    def downwards(self) -> Iterator[Packet]:
        layer = self
        while layer is not None:
            yield layer
            layer = layer.underlayer

    def pre_dissect(self, data: bytes) -> bytes:
        if not self.layout.trailer:
            return data
        if not self.fits(data):
            raise ValueError(f"{len(data)} bytes are too few for a {self.name}")
        start, end = self.layout.size, len(data) - self.layout.trailer.size
        return data[:start] + data[end:] + data[start:end]

    def post_dissect(self, data: bytes) -> bytes:
        # scapy would build from the bytes that it read, which are out of order now.
        self.raw_packet_cache = None
        return data

    def guess_payload_class(self, payload: bytes) -> Any:
        for depth, layer in enumerate(self.downwards()):
            layouts = layer.followers() if isinstance(layer, Layer) else None
            if layouts is not None:
                if depth < len(layouts) and CLASSES[layouts[depth]].fits(payload):
                    return CLASSES[layouts[depth]]
                return Raw
        return super().guess_payload_class(payload)

    def do_dissect_payload(self, data: bytes) -> None:
        # Building a MAD puts its last zeroes back.
        if any(data) or self.guess_payload_class(data) is not CLASSES[mad.UNUSED]:
            super().do_dissect_payload(data)

    def post_build(self, own: bytes, payload: bytes) -> bytes:
        own = self.layout.write(own, {name: value for name, value in self.automatic(payload).items()
                                      if self.getfieldval(name) is None})
        size = self.layout.size if self.layout.trailer else len(own)
        return self.join(own[:size], payload, own[size:])

    def mysummary(self) -> str:
        return " ".join([self.name, *(
            f"{field.name}={self.get_field(field.name).i2repr(self, self.getfieldval(field.name))}"
            for field in self.layout.brief)])


def plain(layout: Layout, *bases: type) -> type[Layer]:
    """The class of a header that has nothing but fields."""
    namespace = {"__module__": __package__, "layout": layout, "fields_desc": fields_of(layout)}
    return new_class(layout.name, (Layer, *bases), exec_body=lambda body: body.update(namespace))
