# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's RMPP code moves vendor-class messages between ports."""

import pytest

from softhca.lab import rmpp

MIB = 1 << 20
SEGMENT = 216
# On either side of one segment, of two, and of the first window.
SIZES = [1, SEGMENT, SEGMENT + 1, 2 * SEGMENT, 1000, 65 * SEGMENT, 65 * SEGMENT + 1, MIB]
SEND, SEND_RESPONSE = 0x03, 0x83
DATA, ACK = 1, 2


def sizes(transfers):
    return [(transfer.sent, transfer.received) for transfer in transfers]


@pytest.mark.reuse_devices
def test_messages_of_1_byte_to_1_mib_go_both_ways(subnet):
    pair = subnet.pair
    server = rmpp.serve(pair.server)
    assert sizes(rmpp.send(pair.client, pair.server, *SIZES)) == [(size, size) for size in SIZES]
    assert server.stdout.splitlines()[1:] == [
        f"received {size} bytes from LID {pair.client.lid()}: verified" for size in SIZES]


@pytest.mark.reuse_devices
def test_messages_arrive_without_a_response(subnet):
    pair = subnet.pair
    rmpp.serve(pair.server)
    assert sizes(rmpp.send(pair.client, pair.server, "--no-response", 1, 1000, 100000)) == [
        (1, 0), (1000, 0), (100000, 0)]


@pytest.mark.reuse_devices
def test_port_sends_to_itself(subnet):
    port = subnet.ports[1]
    rmpp.serve(port)
    assert sizes(rmpp.send(port, port, 1000, 100000)) == [(1000, 1000), (100000, 100000)]


@pytest.mark.reuse_devices
def test_client_fails_when_nothing_serves(subnet):
    pair = subnet.pair
    job = pair.client.tool(rmpp.PROGRAM, "-w", 1, "client", pair.server.lid(), 1000, check=False)
    assert (job.status, job.stdout) == (1, "")
    assert "answer" in job.stderr


@pytest.mark.reuse_devices
@pytest.mark.parametrize("options", [[], ["--no-response"]], ids=["answered", "unanswered"])
def test_1000_bytes_leave_the_trace_that_real_hardware_does(subnet, capture, options):
    pair = subnet.pair
    rmpp.serve(pair.server)
    with capture(pair.server, mads=True) as traffic:
        rmpp.send(pair.client, pair.server, *options, 1000)

    lid = pair.server.lid()
    trace = [("in" if mad.dlid == lid else "out", mad.method, mad.rmpp_type,
              mad.last << 2 | mad.first << 1 | mad.active, mad.segment, mad.length_or_window)
             for mad in traffic.packets
             if mad.mgmt_class == 0x4a and mad.method in (SEND, SEND_RESPONSE)]
    assert trace[:7] == [
        ("in", SEND, DATA, 0x3, 1, 0x3fc),
        ("out", SEND_RESPONSE, ACK, 0x1, 1, 0x41),
        ("in", SEND, DATA, 0x1, 2, 0),
        ("in", SEND, DATA, 0x1, 3, 0),
        ("in", SEND, DATA, 0x1, 4, 0),
        ("in", SEND, DATA, 0x5, 5, 0x8c),
        ("out", SEND_RESPONSE, ACK, 0x1, 5, 0x41)]
    response = [row[4] for row in trace if row[:3] == ("out", SEND_RESPONSE, DATA)]
    assert response == ([] if options else [1, 2, 3, 4, 5])


def assert_survive_5_percent_loss(pair, wanted):
    rmpp.serve(pair.server)
    for port in pair.server, pair.client:
        port.run("tc", "qdisc", "add", "dev", port.netdev.name, "root", "netem", "loss", "5%")
    transfers = rmpp.send(pair.client, pair.server, *wanted, timeout=180)
    print(*transfers, sep="\n")
    assert sizes(transfers) == [(size, size) for size in wanted]
    for port in pair.server, pair.client:
        (qdisc,) = port.shell.json("tc", "-s", "qdisc", "show", "dev", port.netdev.name)
        assert qdisc["drops"] > 0


def test_messages_and_responses_survive_5_percent_loss(subnet):
    assert_survive_5_percent_loss(subnet.pair, SIZES[:-1])


@pytest.mark.slow
def test_1_mib_survives_5_percent_loss_with_the_widest_window(ib_lab, boot):
    """Each window that loses a segment costs 2 s, and the kernel allows a message 40 s."""
    if ib_lab.root.kernel == "debug":
        pytest.skip("the debug kernel is too slow for the kernel's limit of 40 s")
    lab = boot(append="slub_debug=- ib_core.recv_queue_size=8192")
    assert_survive_5_percent_loss(lab.subnet(2).pair, [MIB])
