# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca capture` on live devices, and the layers on what it records."""

import re
import signal

import pytest
from scapy.layers.l2 import Dot1Q

from harness import diags, samples, verbs, wireshark
from softhca import layers
from softhca.lab import programs, rmpp
from softhca.lab.device import Pair
from softhca.layers import BTH, MAD
from softhca.pytest_plugin.capture import COMMAND

pytestmark = pytest.mark.softhca_only


def start(device, *options):
    job = device.start(COMMAND, "capture", device.name, *options)
    job.wait_for_output("capturing", timeout=60)
    return job


def moved(device):
    counters = device.counters()
    return counters["rx_packets"] + counters["tx_packets"]


def pingpong(pair, **addresses):
    programs.pingpong(pair, "rc", "-e", "-n", 2, "-s", 8000, **addresses)


def sends(traffic):
    """The sizes of the SENDs to QPs other than the management ones."""
    return [len(each.data) for each in layers.messages(traffic.packets) if each.dqpn > 1]


def attributes(packets):
    return {layer.name for packet in packets if MAD in packet
            for layer in packet[MAD].iterpayloads()}


def test_each_packet_of_the_device_gets_a_line_even_from_a_bundle(lab):
    # Behind a bridge the client does not know that anyone watches.
    pair = Pair(*map(lab.device, lab.segment([lab.namespace(), lab.namespace()])))
    job = start(pair.server)
    bundle = pair.server.start("tcpdump", "-ni", pair.server.netdev.name, "-c", 1, "greater 3000")
    bundle.wait_for_output("listening")
    pair.client.run("bash", "-ec", f"ip route add 10.9.9.9 via {pair.server.ip4}\n"
                                   "echo not for the device >/dev/udp/10.9.9.9/4791")
    pingpong(pair)
    bundle.wait()
    job.wait_for_output("RC_SEND_LAST")
    lines = job.stop(signal.SIGINT).stdout.splitlines()
    assert (job.status, job.stderr.splitlines()[1:]) == (0, [f"softhca: {len(lines)} packets"])
    assert len(lines) == moved(pair.server)
    incoming = [line for line in lines if f"{pair.client.ip4} > {pair.server.ip4} RC_SEND" in line]
    assert len(incoming) >= 16 and incoming[7].endswith("bytes=832")
    assert not re.search(r"\[|10\.9", job.stdout)


@pytest.mark.reuse_devices
@pytest.mark.parametrize("link", ["roce", "infiniband"])
def test_traffic_within_one_device_is_seen_once(rig, request, capture, link):
    device = (request.getfixturevalue("device") if link == "roce"
              else request.getfixturevalue("subnet").ports[1])
    with capture(device) as traffic:
        pingpong(Pair(device, device))
    assert sends(traffic) == [8000] * 4
    psns = [(each.dqpn, each.psn) for each in traffic.packets if each.opcode == 0 and each.dqpn > 1]
    assert len(set(psns)) == 4 and len(psns) - 4 <= device.counters()["duplicate_request"]
    assert not wireshark.objections(traffic.path)


@pytest.mark.slow
def test_vlan_tags_are_kept_and_a_new_address_is_followed(lab, pair, capture):
    with capture(pair.server) as traffic:
        programs.rping(pair, count=1)
        ends = lab.vlans((pair.server.netdev, pair.client.netdev), 7)
        pingpong(pair, addresses=(ends[0].ip6, ends[1].ip6))
    tagged = [packet for packet in traffic.packets if Dot1Q in packet and packet.vlan == 7]
    assert [len(each.data) for each in layers.messages(tagged)] == [8000] * 4
    assert len(traffic.packets) == moved(pair.server)


@pytest.mark.slow
def test_two_devices_of_one_namespace_are_seen_through_lo(lab, capture):
    shell = lab.namespace()
    first, second, third = (lab.device(lab.dummy(shell)) for _ in range(3))
    with capture(first) as traffic:
        pingpong(Pair(second, third))
        pingpong(Pair(first, second))
    assert sends(traffic) == [8000] * 4
    assert len(traffic.packets) == moved(first)


@pytest.mark.slow
def test_drops_are_reported_live_and_by_the_file(pair):
    job = start(pair.server, "-B", 1, "-w", "/run/drops.pcapng")
    job.process.signal(signal.SIGSTOP)
    programs.perftest(pair, "ib_write_bw", "-n", 40, "-s", 65536)
    job.process.signal(signal.SIGCONT)
    ending = job.stop(signal.SIGTERM).stderr.splitlines()[-1]
    kept, dropped = re.fullmatch(r"softhca: (\d+) packets, (\d+) dropped by the capture",
                                 ending).groups()
    assert int(kept) + int(dropped) == moved(pair.server)
    assert pair.server.run(COMMAND, "capture", "-r", "/run/drops.pcapng").stderr == f"{ending}\n"


@pytest.mark.slow
def test_capture_outlives_a_link_flap_and_ends_with_its_count_or_its_device(pair, guest):
    endless, counted = start(pair.server), start(pair.server, "--mads", "-c", 3)
    pair.server.shell.ip(*(f"link set {pair.server.netdev.name} {to}" for to in ("down", "up")))
    guest.until("the link is back", lambda: pair.server.state() == pair.client.state() == "ACTIVE")
    programs.rping(pair, count=1)
    assert re.findall(r"CM Send\((\w+)\)", counted.wait().stdout)[0] == "ConnectRequest"
    assert len(counted.stdout.splitlines()) == 3

    elsewhere = guest.run(COMMAND, "capture", pair.server.name, check=False)
    assert elsewhere.status == 125 and "another network namespace" in elsewhere.stderr
    unprivileged = pair.server.run("setpriv", "--bounding-set=-net_raw", COMMAND, "capture",
                                   pair.server.name, check=False)
    assert unprivileged.status == 125 and "needs root" in unprivileged.stderr

    guest.run("rdma", "link", "delete", pair.server.name)
    assert endless.wait(check=False).stderr.endswith(f"{pair.server.name} was removed\n")
    assert "RC_RDMA_READ_REQUEST" in endless.stdout


@pytest.mark.slow
def test_rxes_packets_dissect_as_wireshark_reads_them(lab, rxe_pair, capture, tmp_path):
    cases = verbs.user_cases("transfer.every_length_*", "atomic.updates_target_*")
    with capture(rxe_pair.server) as traffic:
        for pair in rxe_pair, rxe_pair.swapped():
            assert not verbs.failures(verbs.run_user(lab, pair, cases))
        programs.rping(rxe_pair, count=1)
    assert not wireshark.objections(traffic.path)
    packets = samples.check_capture(traffic.path, tmp_path, rxe_pair.client.ip4)
    assert {packet[BTH].opcode for packet in packets} >= {*range(0x15), *range(0x20, 0x2c), 0x64}
    assert attributes(packets) >= {"ConnectRequest", "ReadyToUse"}


@pytest.mark.reuse_devices
def test_infiniband_mads_dissect_as_wireshark_reads_them(subnet, capture, tmp_path):
    port = subnet.ports[1]
    with capture(port, mads=True) as traffic:
        port.shell.sh('smpquery -C "$1" -D portinfo 0,1; perfquery -C "$1" "$2" 1\n'
                      'exec saquery -C "$1" NodeRecord', port.name, subnet.ports[2].lid())
    assert not wireshark.objections(traffic.path)
    assert attributes(samples.check_capture(traffic.path, tmp_path)) >= {
        "DirectedSMP", "PortInfo", "PortCounters", "NodeRecord", "Segment"}
    (table,) = layers.transfers(traffic.packets)
    assert {record.port_guid for record in table.records()} > {each.guid() for each in subnet.ports}


# A question that is refused is a sample too.
DIAGNOSTICS = """
run() { program=$1; shift; $program -C $port -t 20000 "$@" >/dev/null || :; }
port=$1
for attribute in nodedesc nodeinfo portinfo pkeys sl2vl vlarb guidinfo; do
    run smpquery $attribute $2 1
done
for record in NR PIR SL2VL PKTR VLAR LR LFTR MFTR GIR SWIR SMIR; do
    run saquery $record $2
done
for record in SR IIR MCMR PR; do
    run saquery $record
done
run saquery -c
run perfquery $2 1
run perfquery -x $2 1
run sminfo
run ibportstate $2 1 query
run ibping -c 1 $2
"""


@pytest.mark.slow
def test_attributes_of_a_subnets_life_dissect_and_build_back(ib_lab, capture, tmp_path):
    ports = ib_lab.switched_ports(3)
    # The manager's port sees the subnet come up, and another sees what the tools ask.
    captures = [capture(port, mads=True) for port in ports[:2]]
    subnet = ib_lab.manage(ports, qos="TRUE")
    port, other = subnet.pair.server, subnet.pair.client
    other.start("ibping", "-C", other.name, "-S")
    rmpp.serve(other)
    rmpp.send(port, other, 1000)
    port.shell.sh(DIAGNOSTICS, port.name, other.lid(), timeout=180)
    seen = set()
    for each in captures:
        each.stop()
        seen |= attributes(samples.check_capture(each.path, tmp_path))
    assert seen >= set("""
        NodeDescription NodeInfo SwitchInfo GUIDInfo PortInfo PKeyTable SLtoVLMappingTable
        VLArbitrationTable LinearForwardingTable SMInfo ClassPortInfo NodeRecord
        PortInfoRecord SLtoVLMappingTableRecord SwitchInfoRecord LinearForwardingTableRecord
        MulticastForwardingTableRecord SMInfoRecord LinkRecord GUIDInfoRecord ServiceRecord
        PKeyTableRecord PathRecord VLArbitrationTableRecord MCMemberRecord InformInfoRecord
        PortCounters PortCountersExtended VendorData Segment""".split())


@pytest.mark.slow
def test_osmtests_attributes_and_traps_dissect_and_build_back(ib_lab, capture):
    subnet = ib_lab.subnet(3)
    manager, tester, bounced = subnet.ports
    with capture(manager, mads=True) as traffic:
        for flow in "c", "a":
            tester.run("osmtest", "-g", f"{tester.guid():#x}", "-f", flow, "-i", "/run/osmtest.dat",
                       "-l", "/run/osmtest.log", timeout=300)
        manager.tool("ibportstate", diags.switch_lid(manager), diags.switch_port(bounced), "reset")
        subnet.opensm.wait_for_output("num:128")
    chosen = samples.one_of_each_kind(samples.read(traffic.path))
    assert attributes(chosen) >= {"Notice", "InformInfo", "ServiceRecord"}
