# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The MAD headers that compute a field, or that enclose their payload."""

from softhca.layers.base import Layer, fields_of
from softhca.wire import mad
from softhca.wire.layout import Layout


class MAD(Layer):
    """Its class and attribute default to those of the layers above, and it fills itself up."""

    layout = mad.MAD
    fields_desc = fields_of(layout)

    @classmethod
    def fits(cls, data: bytes) -> bool:
        return len(data) == mad.SIZE

    def followers(self) -> list[Layout]:
        return mad.Mad(self.original).layouts() if self.fits(self.original) else []

    def automatic(self, payload: bytes) -> dict[str, int]:
        above = [layer.layout for layer in self.payload.iterpayloads() if isinstance(layer, Layer)]
        code = self._class_of(above) if self.mgmt_class is None else self.mgmt_class
        if code not in mad.CLASSES:
            return {"mgmt_class": code, "class_version": 1}
        attributes = mad.CLASSES[code].attributes or {}
        return {"mgmt_class": code, "class_version": mad.CLASSES[code].version,
                "attribute_id": next((key for key in attributes if attributes[key] in above), 0)}

    @staticmethod
    def _class_of(above: list[Layout]) -> int:
        for code, each in mad.CLASSES.items():
            if above[:len(each.headers)] == each.headers and (
                    each.headers or set(above) & set((each.attributes or {}).values())):
                return code
        return 0

    def join(self, header: bytes, payload: bytes, trailer: bytes) -> bytes:
        return (header + payload).ljust(mad.SIZE, b"\0")


class DirectedSMP(Layer):
    layout = mad.DIRECTED_SMP
    fields_desc = fields_of(layout)

    def join(self, header: bytes, payload: bytes, trailer: bytes) -> bytes:
        return header + payload.ljust(mad.SMP_DATA_SIZE, b"\0") + trailer


class RMPP(Layer):
    """It is active, and has a version, if it has a type."""

    layout = mad.RMPP
    fields_desc = fields_of(layout)

    def automatic(self, payload: bytes) -> dict[str, int]:
        return dict.fromkeys(("rmpp_version", "active"), int(bool(self.rmpp_type)))
