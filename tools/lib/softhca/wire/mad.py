# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Management datagrams: their headers, and which of them each class has."""

from collections.abc import Mapping
from typing import NamedTuple

from softhca.wire import administration, services, subnet
from softhca.wire.layout import Layout

SIZE = 256
SMP_DATA_SIZE = 64
GSI_QKEY = 0x80010000
SUBNET_CLASSES = (0x01, 0x81)
GET = 0x01
RESPONSE = 0x80     # in a method
RETURNING = 0x8000  # in the status of a directed SMP
RMPP_DATA, RMPP_ACK, RMPP_STOP, RMPP_ABORT = range(1, 5)

METHODS = {
    0x01: "Get", 0x02: "Set", 0x03: "Send", 0x05: "Trap", 0x06: "Report", 0x07: "TrapRepress",
    0x12: "GetTable", 0x13: "GetTraceTable", 0x14: "GetMulti", 0x15: "Delete",
    0x81: "GetResp", 0x83: "SendResp", 0x86: "ReportResp", 0x92: "GetTableResp",
    0x94: "GetMultiResp", 0x95: "DeleteResp"}

RMPP = Layout("RMPP", """
    rmpp_version:8=auto !rmpp_type:8 response_time:5 last:1 first:1 active:1=auto rmpp_status:8
    !segment:32 length_or_window:32""",
              rmpp_type={RMPP_DATA: "DATA", RMPP_ACK: "ACK", RMPP_STOP: "STOP",
                         RMPP_ABORT: "ABORT"},
              rmpp_status={
                  1: "resources_exhausted", 118: "total_time_too_long", 119: "bad_length",
                  120: "bad_first_segment", 121: "bad_type", 122: "window_too_small",
                  123: "segment_too_big", 124: "bad_status", 125: "bad_version",
                  126: "too_many_retries", 127: "unspecified"})
SMP = Layout("SMP", "m_key:64x -:bytes32")
DIRECTED_PATHS = Layout("", "initial_path:bytes64 return_path:bytes64")
DIRECTED_SMP = Layout("DirectedSMP", "m_key:64x dr_slid:16=0xffff dr_dlid:16=0xffff -:bytes28",
                      DIRECTED_PATHS)
SA = Layout("SA", "sm_key:64x attribute_offset:16 -:16 component_mask:64x")
PMA = Layout("PMA", "-:bytes40")
DEVICE_MANAGEMENT = Layout("DevMgt", "-:bytes28")
VENDOR = Layout("Vendor", "-:8 !oui:24x")

VENDOR_DATA = Layout("VendorData", "data:rest")
SEGMENT = Layout("Segment", "data:rest")
UNUSED = Layout("Unused", "data:rest")


class Class(NamedTuple):
    name: str
    version: int
    headers: list[Layout]
    attributes: Mapping[int, Layout] | None     # None in a vendor's class


CLASSES = {
    0x01: Class("Subn", 1, [SMP], subnet.ATTRIBUTES),
    0x81: Class("SubnDirected", 1, [DIRECTED_SMP], subnet.ATTRIBUTES),
    0x03: Class("SubnAdm", 2, [RMPP, SA], administration.ATTRIBUTES),
    0x04: Class("Perf", 1, [PMA], services.PERFORMANCE),
    0x06: Class("DevMgt", 1, [RMPP, DEVICE_MANAGEMENT], services.DEVICE),
    0x07: Class("CM", 2, [], services.COMMUNICATION),
    **{code: Class(f"Vendor{code:#04x}", 1, [], None) for code in range(0x09, 0x10)},
    **{code: Class(f"Vendor{code:#04x}", 1, [RMPP, VENDOR], None) for code in range(0x30, 0x50)},
}

# Only directed SMPs use the two class-specific bytes, so those have their names for them.
MAD = Layout("MAD", """
    base_version:8=1 !mgmt_class:8x=auto class_version:8=auto !method:8x=1 status:16x
    hop_pointer:8 hop_count:8 !tid:64x attribute_id:16x=auto -:16 attribute_modifier:32x""",
             mgmt_class={code: each.name for code, each in CLASSES.items()}, method=METHODS)


class Mad:
    """A MAD of the full size, taken apart. `rmpp` is None unless it is part of a transfer."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.header = MAD.read(data)
        code = self.header["mgmt_class"]
        self.mgmt_class = CLASSES.get(code) or Class(f"class={code:#04x}", 0, [], {})
        self.attribute = VENDOR_DATA if self.mgmt_class.attributes is None else \
            self.mgmt_class.attributes.get(self.header["attribute_id"])
        self.data_offset = MAD.size + sum(each.size for each in self.mgmt_class.headers)
        rmpp = RMPP.read(data, MAD.size) if RMPP in self.mgmt_class.headers else None
        self.rmpp = rmpp if rmpp and rmpp["active"] else None

    def layouts(self) -> list[Layout]:
        """All that follows the common header, as far as it is known."""
        if self.rmpp:
            body = [SEGMENT if self.rmpp["rmpp_type"] == RMPP_DATA else UNUSED]
        else:
            body = [self.attribute, UNUSED] if self.attribute else []
        return self.mgmt_class.headers + body
