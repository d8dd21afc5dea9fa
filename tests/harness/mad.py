# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Single LID-routed MADs, for what the stock tools cannot ask."""

from dataclasses import dataclass

from harness import BUILD
from softhca.layers import MAD, SMP

SUBNET, PERFORMANCE = 0x01, 0x04
GET, SET = 0x01, 0x02
NODE_INFO, GUID_INFO, PORT_INFO, PKEY_TABLE = 0x11, 0x14, 0x15, 0x16
LINEAR_TABLE, MULTICAST_TABLE = 0x19, 0x1b
PORT_COUNTERS = 0x12
BAD_VERSION, BAD_METHOD, BAD_ATTRIBUTE, BAD_VALUE = 0x04, 0x08, 0x0c, 0x1c

# Both classes keep their data at this offset.
_DATA = 64


@dataclass(frozen=True)
class Response:
    status: int
    data: bytes


def ask(port, lid, attribute, modifier=0, data=b"", *, method=GET, mgmt_class=SUBNET,
        class_version=1, m_key=0, sl=0, pkey_index=0):
    """The Response, or None if none comes."""
    request = MAD(mgmt_class=mgmt_class, class_version=class_version, method=method, tid=1,
                  attribute_id=attribute, attribute_modifier=modifier) / SMP(m_key=m_key)
    job = port.shell.run(BUILD / "tests/mad/ask", port.name, lid, sl, pkey_index,
                         stdin=bytes(request / bytes(data)))
    response = bytes.fromhex(job.stdout)
    return Response(MAD(response).status, response[_DATA:]) if response else None


def patch(port, lid, attribute, modifier, offset, value):
    """Replace some bytes of a subnet attribute, and return what they were."""
    data = bytearray(ask(port, lid, attribute, modifier).data[:64])
    old = bytes(data[offset:offset + len(value)])
    data[offset:offset + len(value)] = value
    assert ask(port, lid, attribute, modifier, data, method=SET).status == 0
    return old


def reaches(port, lid, **path):
    """Whether a general services MAD gets to a LID and back."""
    return ask(port, lid, PORT_COUNTERS, data=b"\0\1", mgmt_class=PERFORMANCE, **path) is not None
