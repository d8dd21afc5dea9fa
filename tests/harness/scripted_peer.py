# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A scripted peer, and the QP of tests/verbs/tools/puppet.c for it to talk to."""

import itertools

import pytest

from harness import kernels, verbs
from softhca.lab.subnet import Port
from softhca.layers import RETH
from softhca.peer import GuestInterface, InfinibandPath, Peer, RocePath
from softhca.wire.transport import PSN_MODULUS

MTU, _MTU_CODE = 1024, 3
# Most scripts cross the wrap, in both directions.
FIRST_PSN, FIRST_REMOTE_PSN = PSN_MODULUS - 2, PSN_MODULUS - 1

# What the puppet sets on its QP
RNR_TIMER = 12
TRAFFIC_CLASS = 0x68
HOP_LIMIT = 64

# enum ibv_wr_opcode and enum ibv_wc_status
WRITE, SEND, READ, FETCH_ADD = 0, 2, 4, 6
SUCCESS, LOCAL_LENGTH, FLUSHED, BAD_RESPONSE = 0, 1, 5, 7
REMOTE_INVALID_REQUEST, REMOTE_ACCESS, REMOTE_OPERATION = 9, 10, 11
RETRIES_EXCEEDED, RNR_RETRIES_EXCEEDED = 12, 13

# No test takes another's late packets for its own.
_qpns = itertools.count(0x654321)


class Paths:
    """Makes paths from a pair's client to its server. Each relay takes a second to start."""

    def __init__(self):
        self._links = {}

    def between(self, pair, family="ip4"):
        netdev = pair.client.netdev
        if netdev not in self._links:
            self._links[netdev] = GuestInterface(netdev)
        ends = self._links[netdev], getattr(pair.client, family), getattr(pair.server, family)
        if isinstance(pair.server, Port):
            return InfinibandPath(*ends, pair.client.lid(), pair.server.lid())
        return RocePath(*ends)

    def close(self):
        for link in self._links.values():
            link.close()


@pytest.fixture(scope="module")
def paths():
    paths = Paths()
    yield paths
    paths.close()


def pair_under_test(request, rxe_fails=()):
    """The Pair whose server `request.param` names: roce, infiniband or rxe."""
    if request.param == "infiniband":
        return request.getfixturevalue("subnet").pair
    pair = (request.getfixturevalue("pair") if request.param == "roce"
            else request.getfixturevalue("rxe_pair").swapped())
    if pair.server.driver == "rxe":
        if kernels.version(pair.server.shell) != (6, 12):
            pytest.skip("rxe's differences are settled only for Linux 6.12")
        case = request.node.callspec.params.get("case")
        name = request.node.originalname.removeprefix("test_") + (f"[{case}]" if case else "")
        if name in rxe_fails:
            request.applymarker(pytest.mark.xfail(reason="see docs/conformance.md", strict=True,
                                                  raises=AssertionError))
    return pair


class Puppet(Peer):
    """A Peer, connected to a new QP of the pair's server that has these `settings`."""

    def __init__(self, pair, paths, family="ip4", **settings):
        address, qpn = getattr(pair.client, family), next(_qpns)
        settings = {"qpn": qpn, "rq_psn": FIRST_PSN, "sq_psn": FIRST_REMOTE_PSN, "receives": 4,
                    "path_mtu": _MTU_CODE, **settings}
        if isinstance(pair.server, Port):
            settings["lid"] = pair.client.lid()
        else:
            settings["gid"] = f"::ffff:{address}" if family == "ip4" else address
        self._shell = pair.server.shell
        self._job = self._shell.start(
            verbs.PROGRAMS / "tools/puppet", verbs.end_argument(pair.server, family),
            *(f"{name}={value}" for name, value in settings.items()), stdin=None)
        path = paths.between(pair, family)
        self._job.wait_for_output("\n")
        remote_qpn, self.rkey, self.address = map(int, self._job.stdout.split())
        self._completions = 0
        super().__init__(path, qpn, remote_qpn, FIRST_PSN, FIRST_REMOTE_PSN,
                         "UC" if settings.get("unreliable") else "RC",
                         timeout=10 * self._shell.slowdown)

    def post(self, opcode, length, offset=0):
        self._job.process.write(f"{opcode} {offset} {length}\n".encode())

    def completion(self):
        """The next one's status, and the bytes in its buffer."""
        self._completions += 1
        assert self._shell.guest.wait_until(
            lambda: self._job.stdout.count("\n") > self._completions, self.timeout), \
            f"no completion came:\n{self._job!r}"
        status, data = self._job.stdout.splitlines()[self._completions].split(" ")
        return int(status), bytes.fromhex(data)

    def reth(self, length, offset=0):
        return RETH(va=self.address + offset, rkey=self.rkey, dmalen=length)

    def write(self, number, data, offset=0, **bth):
        return self.packet("RDMA_WRITE_ONLY", number, self.reth(len(data), offset), data, **bth)

    def read(self, number, length, offset=0):
        """The bytes of a READ that fits one packet."""
        self.send("RDMA_READ_REQUEST", number, self.reth(length, offset))
        return self.expect("RDMA_READ_RESPONSE_ONLY", number).load
