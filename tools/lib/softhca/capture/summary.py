# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A line for each packet, and one for each RMPP transfer that ends."""

import time
from functools import lru_cache

from softhca.wire import mad, reassembly
from softhca.wire.packet import Packet, Transport

_TRANSFERS_LIMIT = 4 << 20
_FLAGS = ("solicited", "ackreq", "fecn", "becn")


@lru_cache(maxsize=1)
def _clock(seconds: int) -> str:
    return time.strftime("%H:%M:%S", time.localtime(seconds))


class Summary:
    """With `only_mads`, lines leave out the transport headers."""

    def __init__(self, only_mads: bool) -> None:
        self._only_mads = only_mads
        self._transfers = reassembly.Transfers(_TRANSFERS_LIMIT, keep_data=False)
        self.bad_icrcs = 0

    def of(self, packet: Packet) -> str:
        seconds, nanoseconds = divmod(packet.frame.time_ns, 10**9)
        start = "{}.{:06} {} > {}".format(_clock(seconds), nanoseconds // 1000, *packet.ends())
        words, ending = [start], ""
        part = packet.transport()
        if part and not self._only_mads:
            words += _transport(part)
        if part and part.mad:
            progress = self._transfers.add(packet, part.mad)
            words += _mad(part.mad)
            words += ["[repeated]"] * progress.repeated
            words += [f"[segment {progress.missing} is missing]"] * bool(progress.missing)
            if done := progress.completed:
                ending = (f"{start} RMPP transfer complete: tid={part.mad.header['tid']:#x} "
                          f"segments={done.segments} bytes={done.size}\n")
        if packet.is_cut:
            words.append("[cut short]")
        else:
            words += ["[malformed]"] * (not part)
            if not packet.is_intact():
                self.bad_icrcs += 1
                words.append("[bad ICRC]")
        return f"{' '.join(words)}\n{ending}"


def _transport(part: Transport) -> list[str]:
    bth = part.bth
    words = [part.opcode.name, f"dqpn={bth['dqpn']} psn={bth['psn']}"]
    if bth["pkey"] != 0xffff:
        words.append(f"pkey={bth['pkey']:#x}")
    words += [flag for flag in _FLAGS if bth[flag]]
    for layout, values in part.headers:
        words += layout.show(values)
    if not part.mad and (part.size or part.opcode.message):
        words.append(f"bytes={part.size}")
    return words


def _mad(each: mad.Mad) -> list[str]:
    header, status = each.header, each.header["status"]
    is_known = each.attribute and each.attribute is not mad.VENDOR_DATA
    attribute = each.attribute if is_known else hex(header["attribute_id"])
    words = [each.mgmt_class.name,
             f"{mad.MAD.fields['method'].show(header['method'])}({attribute})",
             f"tid={header['tid']:#x}"]
    if header["attribute_modifier"]:
        words.append(f"modifier={header['attribute_modifier']:#x}")
    if mad.DIRECTED_SMP in each.mgmt_class.headers:
        status &= ~mad.RETURNING
        path = each.data[-mad.DIRECTED_PATHS.size:][:header["hop_count"] + 1]
        words.append(f"path={','.join(map(str, path))}")
    if status:
        words.append(f"status={status:#x}")
    if each.rmpp:
        words += _rmpp(each.rmpp)
    # A Get's data is empty, except that the SA's holds the query.
    elif each.attribute and not status and (header["method"] != mad.GET
                                            or mad.SA in each.mgmt_class.headers):
        words += each.attribute.show(each.attribute.read(each.data, each.data_offset))
    return words


def _rmpp(rmpp: dict[str, int]) -> list[str]:
    kind, value = rmpp["rmpp_type"], rmpp["length_or_window"]
    words = ["RMPP", mad.RMPP.fields["rmpp_type"].show(kind)]
    if kind == mad.RMPP_ACK:
        words.append(f"segment={rmpp['segment']} window={value}")
    elif kind == mad.RMPP_DATA:
        words.append(f"segment={rmpp['segment']}")
        words += [flag for flag in ("first", "last") if rmpp[flag]]
        words += [f"length={value}"] * bool(value)
    if rmpp["rmpp_status"]:
        words.append(mad.RMPP.fields["rmpp_status"].show(rmpp["rmpp_status"]))
    return words
