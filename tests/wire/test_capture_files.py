# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca capture -r`, on files that other programs wrote and on damaged ones."""

import io
import random
import re
import struct
import subprocess

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import CookedLinux, CookedLinuxV2, Dot1AD, Dot1Q
from scapy.utils import RawPcapWriter

from harness import CHECKOUT, samples, wireshark
from harness.samples import CARRIERS, ETHERNET, IPV4, IPV6
from softhca import Error, layers
from softhca.capture.reader import Reader
from softhca.capture.summary import Summary
from softhca.capture.writer import Writer
from softhca.layers import BTH, MAD, RETH, RMPP, DirectedSMP, PortInfo, Vendor
from softhca.peer import InfinibandPath, rmpp_ack, rmpp_segments
from softhca.wire import icrc, mad, transport
from softhca.wire.unpack import Unpacker

COMMAND = [CHECKOUT / "tools/softhca", "capture"]
WRITE = BTH(opcode="RC_RDMA_WRITE_ONLY", dqpn=17, psn=5) / RETH(va=64, rkey=7, dmalen=3) / b"odd"
WRITE_LINE = "RC_RDMA_WRITE_ONLY dqpn=17 psn=5 va=0x40 rkey=0x7 dmalen=3 bytes=3"
VENDOR = MAD(mgmt_class=0x4a, method="Send", tid=7) / RMPP() / Vendor(oui=0x1405)
TUNNEL = InfinibandPath(None, "10.0.0.1", "10.0.0.2", 4, 5)
ETHERNET_LINK, INFINIBAND_LINK = 1, 247


@pytest.fixture
def save(tmp_path):
    def write(packets, link_type=ETHERNET_LINK, **options):
        path = tmp_path / "saved.pcap"
        with RawPcapWriter(str(path), linktype=link_type, **options) as file:
            file.write_header(None)
            for packet in packets:
                file.write_packet(bytes(packet), sec=3661, usec=5000)
        return path

    return write


def capture(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, env={"TZ": "UTC"},
                          encoding="latin-1", **options)


def summaries(data, only_mads=False):
    """What the command prints after each time, without the cost of starting it."""
    unpacker, summary = Unpacker(), Summary(only_mads)
    text = "".join(summary.of(packet) for frame in Reader(io.BytesIO(data), "the file")
                   for packet in unpacker.packets(frame))
    return [line.partition(" ")[2] for line in text.splitlines()]


def editcap(path, *options):
    edited = path.with_name("edited")
    subprocess.run(["editcap", *options, path, edited], check=True)
    return edited


def block(order, kind, form, *values):
    body = struct.pack(order + form, *values)
    return struct.pack(f"{order}II{len(body)}sI", kind, len(body) + 12, body, len(body) + 12)


@pytest.mark.parametrize("link_type, carrier, ends", [
    (1, CARRIERS["ip4"], "10.0.0.1 > 10.0.0.2"),
    (1, CARRIERS["rocev1"], "fe80::1 > fe80::2"),
    (1, ETHERNET / Dot1Q(vlan=5) / IPV6, "fd00::1 > fd00::2"),
    (1, ETHERNET / Dot1AD(vlan=4) / Dot1Q(vlan=5) / IPV4, "10.0.0.1 > 10.0.0.2"),
    (101, IPV6, "fd00::1 > fd00::2"),
    (113, CookedLinux() / IPV4, "10.0.0.1 > 10.0.0.2"),
    (276, CookedLinuxV2(proto=0x86dd) / IPV6, "fd00::1 > fd00::2"),
    (247, CARRIERS["global"], "lid 4 > lid 5")],
    ids=["ethernet", "rocev1", "vlan", "qinq", "raw", "cooked", "cooked2", "infiniband"])
def test_each_link_type_is_read_and_a_bad_icrc_is_marked(save, link_type, carrier, ends):
    bad = WRITE.copy()
    bad.icrc = 1
    path = save([carrier / WRITE, carrier / bad], link_type)
    assert summaries(path.read_bytes()) == [f"{ends} {WRITE_LINE}",
                                            f"{ends} {WRITE_LINE} [bad ICRC]"]
    assert [packet[BTH].icrc_is_right for packet in layers.read_capture(path)] == [True, False]


@pytest.mark.parametrize("order, nano, time", [("<", False, "005000"), (">", True, "000005")])
def test_pcap_of_either_byte_order_is_read_from_a_pipe(save, order, nano, time):
    other = ETHERNET / IP(src="10.0.0.1", dst="10.0.0.2") / UDP(sport=9, dport=9)
    path = save([other, CARRIERS["ip4"] / WRITE], endianness=order, nano=nano)
    result = capture("-r", "-", input=path.read_text("latin-1"))
    assert (result.returncode, result.stdout, result.stderr) == (
        0, f"01:01:01.{time} 10.0.0.1 > 10.0.0.2 {WRITE_LINE}\n", "softhca: 1 packet\n")


def test_pcapng_sections_of_both_byte_orders_are_read_and_their_drops_reported(save, tmp_path):
    frame = bytes(CARRIERS["ip4"] / WRITE) + b"\0\0"
    big = (block(">", 0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1)
           + block(">", 1, "H2xI HHB3x", ETHERNET_LINK, 0, 9, 1, 0x81)
           + block(">", 0xbad, "I", 0)
           + block(">", 6, f"5I{len(frame)}s", 0, 0, 5, len(frame), len(frame), frame)
           + block(">", 3, f"I{len(frame)}s", len(frame), frame)
           + block(">", 5, "3I HHQ", 0, 0, 0, 5, 8, 12))
    path = tmp_path / "both.pcapng"
    path.write_bytes(big + editcap(save([frame]), "-F", "pcapng").read_bytes())
    result = capture("-r", path)
    assert [line[:15] for line in result.stdout.splitlines()] == [
        "00:00:02.500000", "00:00:00.000000", "01:01:01.005000"]
    assert result.stderr == "softhca: 3 packets, 12 dropped by the capture\n"


def test_tunnel_is_rewritten_so_that_wireshark_dissects_it(save, tmp_path):
    pieces = TUNNEL.wrap(BTH(opcode="RC_SEND_ONLY", dqpn=9) / bytes(4096))
    orphan = TUNNEL.wrap(BTH(opcode="RC_SEND_ONLY", dqpn=9) / bytes(2048))[0]
    path = save([CARRIERS["ip4"] / WRITE, *(ETHERNET / each for each in (orphan, *pieces))])
    output = tmp_path / "rewritten.pcapng"
    assert capture("-r", path, "-w", output).stderr == (
        "softhca: 2 packets, 1 missing a piece in the tunnel\n")
    assert wireshark.tshark(output, "-T", "fields", "-e", "frame.time_epoch", "-e",
                            "infiniband.lrh.dlid", "-e", "infiniband.bth.destqp").split() == [
        "3661.005000000", "0x000011", "3661.005000000", "5", "0x000009"]
    assert summaries(output.read_bytes()) == summaries(path.read_bytes())


@pytest.mark.parametrize("network, id_step", [(IPV4, 1), (IPV4, 0), (IPV6, 0)],
                         ids=["gso", "gro", "ip6"])
@pytest.mark.parametrize("damaged", [None, 0, 1])
def test_bundle_is_cut_into_its_packets(save, network, id_step, damaged):
    singles = []
    for number, size in enumerate([100, 100, 100, 7]):
        # The data looks like the P_Keys of further BTHs.
        packet = network / BTH(opcode="RC_SEND_ONLY", dqpn=9, psn=number,
                               icrc=1 if number == damaged else None)
        packet /= (b"\0\0\xff\xff" * 25)[:size]
        packet.setfieldval(*(("id", 1 + number * id_step) if IP in packet else ("hlim", 64)))
        packet[UDP].chksum = 0
        singles.append(bytes(ETHERNET / packet))
    start = len(ETHERNET / network)
    path = save([ETHERNET / network / b"".join(single[start:] for single in singles)])
    assert [packet.original for packet in layers.read_capture(path)] == singles


def test_mads_trace_shows_a_transfer_recover(save):
    segments = rmpp_segments(VENDOR, bytes(500))
    smp = MAD(method="GetResp", status=mad.RETURNING, hop_count=2, attribute_modifier=3) \
        / DirectedSMP(initial_path=b"\0\1\7") / PortInfo(lid=6, port_state="Armed")
    mads = [smp, segments[0], rmpp_ack(segments[0], 65), segments[2], *segments[1:],
            rmpp_ack(segments[0], 0, rmpp_type="ABORT", rmpp_status=126)]
    path = save([samples.LOCAL / WRITE, *map(samples.management, mads)], INFINIBAND_LINK)
    send = "Vendor0x4a Send(0x0) tid=0x7 RMPP"
    assert [line.partition("lid 5 ")[2] for line in capture("--mads", "-r", path).stdout.split("\n")
            if line] == [
        "SubnDirected GetResp(PortInfo) tid=0x0 modifier=0x3 path=0,1,7 lid=6 port_state=Armed",
        f"{send} DATA segment=1 first length=512",
        "Vendor0x4a SendResp(0x0) tid=0x7 RMPP ACK segment=1 window=65",
        f"{send} DATA segment=3 last length=72 [segment 2 is missing]",
        f"{send} DATA segment=2",
        "RMPP transfer complete: tid=0x7 segments=3 bytes=500",
        f"{send} DATA segment=3 last length=72 [repeated]",
        "Vendor0x4a SendResp(0x0) tid=0x7 RMPP ABORT too_many_retries"]


def test_text_from_the_wire_cannot_drive_the_terminal(save):
    smp = MAD(method="GetResp") / layers.SMP() / layers.NodeDescription(node_string=b"a\n\x1b\x9b")
    (line,) = summaries(save([samples.management(smp)], INFINIBAND_LINK).read_bytes())
    assert line.endswith(r"node_string='a\n\x1b\x9b'")


def test_packet_cut_by_the_snap_length_is_not_called_bad(save):
    path = save([CARRIERS["ip4"] / BTH(opcode="RC_SEND_ONLY", dqpn=9) / bytes(1024),
                 *(ETHERNET / each for each in TUNNEL.wrap(BTH(dqpn=9) / bytes(4096)))])
    assert summaries(editcap(path, "-s", "128").read_bytes()) == [
        "10.0.0.1 > 10.0.0.2 RC_SEND_ONLY dqpn=9 psn=0 bytes=1024 [cut short]",
        "lid 4 > lid 5 RC_SEND_FIRST dqpn=9 psn=0 bytes=4096 [cut short]"]


@pytest.mark.parametrize("form", ["pcap", "pcapng"])
def test_truncated_file_is_reported_after_its_whole_packets(save, form):
    path = editcap(save([CARRIERS["ip4"] / WRITE] * 3), "-F", form)
    path.write_bytes(path.read_bytes()[:-9])
    result = capture("-r", path)
    assert (result.returncode, result.stdout.count(WRITE_LINE)) == (125, 2)
    assert result.stderr.endswith(f"softhca: {path} is truncated after frame 2\n")


@pytest.mark.parametrize("content, message", [
    (b"", "is empty"), (b"hello, world\n" * 9, "is not a pcap or pcapng file"),
    (b"\x1f\x8b\x08\0", "it is compressed"),
    (struct.pack("<I16xI4I", 0xa1b2c3d4, 1, 0, 0, 0xffffffff, 0), "an impossible length"),
    (struct.pack("<I16xI4I", 0xa1b2c3d4, 105, 0, 0, 0, 0), "cannot read 1 frame of link type 105")],
    ids=["empty", "text", "gzip", "huge_record", "wifi"])
def test_what_is_no_capture_gets_a_message(tmp_path, content, message):
    (tmp_path / "input").write_bytes(content)
    result = capture("-r", tmp_path / "input")
    assert result.returncode == 125 and message in result.stderr.splitlines()[-1]


def test_mistaken_arguments_leave_files_alone(save):
    path = save([CARRIERS["ip4"] / WRITE])
    content = path.read_bytes()
    assert "would destroy" in capture("-r", path, "-w", path).stderr
    assert "no device 'absent'" in capture("absent", "-w", path).stderr
    assert "-r reads a file" in capture(path).stderr
    assert path.read_bytes() == content


def test_random_damage_raises_nothing_but_a_message(save, tmp_path):
    packets = [CARRIERS["ip6"] / WRITE, CARRIERS["rocev1"] / WRITE,
               IPV4 / (bytes(WRITE) * 3), *TUNNEL.wrap(BTH() / bytes(1300)),
               *(TUNNEL.wrap(samples.management(each))[0]
                 for each in rmpp_segments(VENDOR, bytes(300)))]
    path = save(each if each.name == "Ethernet" else ETHERNET / each for each in packets)
    layers.write_capture(tmp_path / "rewritten", layers.read_capture(path))
    chance, refusals = random.Random(0), 0
    for good in [path.read_bytes(), (tmp_path / "rewritten").read_bytes()] * 500:
        data = bytearray(good)
        for _ in range(chance.choice([1, 8, 64])):
            data[chance.randrange(len(data))] = chance.choice([0, 0xff, chance.randrange(256)])
        try:
            summaries(data)
            writer = Writer(io.BytesIO())
            for frame in Reader(io.BytesIO(data), "the file"):
                for packet in Unpacker().packets(frame):
                    writer.write(packet.frame)
        except Error:
            refusals += 1
    assert 0 < refusals < 1000


def unending(count):
    """Data, and what makes a reader keep state: pieces and transfers that never end."""
    data = bytes(CARRIERS["ip4"] / WRITE)
    piece = bytes(ETHERNET / TUNNEL.wrap(BTH() / bytes(1300))[0])
    segment = samples.management(rmpp_segments(VENDOR, bytes(999))[2], IPV4)
    segment = bytes(ETHERNET / segment)
    udp = len(ETHERNET / IPV4)
    start = udp + transport.BTH.size + transport.DETH.size
    for number in range(count // 2):
        unsealed = segment[:start] + mad.MAD.write(segment[start:-4], {"tid": number})
        yield from (data, unsealed + icrc.from_ip(unsealed[len(ETHERNET):]),
                    piece[:udp] + layers.Tunnel.layout.write(piece[udp:], {"frame_id": number}))


def test_100000_packets_take_constant_memory_and_linear_time(save):
    def cost(count):
        result = subprocess.run(["/usr/bin/time", "-f", "%M KiB %U s", *COMMAND, "-r",
                                 save(unending(count))], check=True, text=True,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        assert f"{count} packets, {count // 2} missing a piece" in result.stderr
        return map(float, re.search(r"(\d+) KiB (\S+) s", result.stderr).groups())

    (few_kib, few_s), (many_kib, many_s) = cost(20000), cost(100000)
    print(f"20,000: {few_kib} KiB, {few_s} s; 100,000: {many_kib} KiB, {many_s} s")
    assert many_kib < few_kib + 2048
    # Five times the packets. CPU time, unlike the clock's, changes little under load.
    assert many_s < 10 * few_s


def test_command_does_not_import_scapy(save):
    result = subprocess.run(["/usr/bin/python3", "-X", "importtime", *COMMAND, "-r", save([])],
                            check=True, capture_output=True, text=True)
    assert "softhca.wire" in result.stderr and "scapy" not in result.stderr
