# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""tshark's reading of a capture, set against that of softhca.layers."""

import re
import subprocess
from xml.etree import ElementTree

from softhca.layers.base import Layer

# Payloads are random bytes, which these heuristics would take for their protocols.
_PAYLOAD_GUESSERS = ("eth_over_ib", "mellanox_eoib", "fc_infiniband", "iser_infiniband", "lnet_ib",
                     "nvme_rdma", "rpcrdma_infiniband", "sdp_infiniband", "smb_direct_infiniband",
                     "smcr_infiniband")

# Wireshark's names for fields, where they differ from ours by more than case and underscores
_ALIASES = dict(pair.split("=") for pair in """
    se=solicited m=migreq padcnt=padcount tver=version destqp=dqpn a=ackreq immdt=immediate
    origremdt=value swapdt=swapadd cmpdt=compare ieth=rkey srcqp=sqpn nxthdr=nexthdr
    transactionid=tid smpstatus=status producertypevendorid=producertype
    trapnumberdeviceid=trapnumber portinfo.guid=gidprefix blocknumsixteenbit=blocknum
    blocknumninebit=blocknum blocknumeightbit=blocknum segmentnumber=segment data1=segment
    payloadlength=lengthorwindow newwindowlast=lengthorwindow data2=lengthorwindow
    req=localcommid rep=localcommid responderres=responderresources respres=responderresources
    initdepth=initiatordepth remoteresptout=remotecmresponsetimeout
    localresptout=localcmresponsetimeout transpsvctype=transportservicetype
    e2eflowctrl=endtoendflowcontrol startpsn=startingpsn retrcount=retrycount pppmtu=pathmtu
    rdcexist=rdcexists rnrretrcount=rnrretrycount maxcmretr=maxcmretries
    exttransport=extendedtransporttype tfcclass=trafficclass hoplim=hoplimit
    localacktout=localacktimeout msgrej=messagerejected rejinfolen=rejectinfolength
    tgtackdelay=targetackdelay failoveracc=failoveraccepted remoteqpneecn=remoteqpn
    """.split())

_NOT_COMPARED = re.compile("|".join([
    # It cuts these elsewhere than the layers do.
    r"classspecific|smpdirected\.d$|sltovl(high|low)bits|rmppflags|_ipv4$",
    # These span several fields. `vendor` is all after the BTH of an opcode that it does not know.
    r"mad\.data|smpdata|transferreddata|^vendor$|invariant\.crc|variant\.crc",
    # Wireshark 4.0 gives these other bits than the kernel's and OpenSM's headers do.
    r"rresptime|locallinkintegrityerrors|excessivebufferoverrunerrors|_flowlabel|_pktrate"]))


def tshark(path, *options):
    return subprocess.run(
        ["tshark", "-n", "-r", path, *(f"--disable-heuristic={name}" for name in _PAYLOAD_GUESSERS),
         "-o", "ip.check_checksum:TRUE",
         # RoCEv2 leaves the UDP checksum zero in both families: the ICRC does its work.
         "-o", "udp.ignore_ipv6_zero_checksum:TRUE", *options],
        check=True, capture_output=True, text=True).stdout


def objections(path):
    """A line for each packet that it cannot dissect."""
    return tshark(path, "-Y", "!infiniband.bth || _ws.malformed || _ws.expert.severity >= error")


def _our_fields(packet):
    """The Field, its first and last byte in the frame, and its value."""
    start = 0
    for layer in packet.iterpayloads():
        if not isinstance(layer, Layer):
            start += len(layer.self_build())
            continue
        for field in layer.layout.fields.values():
            end = 1 << 16 if field.kind == "rest" else (field.start + field.bits - 1) // 8
            yield field, start + field.start // 8, start + end, layer.getfieldval(field.name)
        start += layer.layout.size


def _is_same(value, theirs):
    if isinstance(value, bytes):
        return value.startswith(bytes.fromhex(theirs.get("value")))
    return value == int(theirs.get("value"), 16)


def compare(path, packets):
    """The names of Wireshark's fields that agree with the layers', and a line for each other."""
    agreed, differences = set(), {}
    frames = ElementTree.fromstring(tshark(path, "-T", "pdml", "-J", "infiniband")).iter("packet")
    for number, (frame, packet) in enumerate(zip(frames, packets, strict=True), start=1):
        ours = list(_our_fields(packet))
        for theirs in frame.iter("field"):
            name = theirs.get("name").removeprefix("infiniband.")
            if name == theirs.get("name") or not theirs.get("value") or _NOT_COMPARED.search(name):
                continue
            start = int(theirs.get("pos"))
            here = [(field, value) for field, first, last, value in ours
                    if first < start + int(theirs.get("size")) and start <= last]
            word = re.sub("^prim_|^alt_|_", "", name.rpartition(".")[2])
            wanted = {word, _ALIASES.get(word), _ALIASES.get(name)}
            same = [value for field, value in here
                    if re.sub("^primary_|^alternate_|_", "", field.name) in wanted]
            if same and _is_same(same[0], theirs):
                agreed.add(name)
            elif same or not (len(theirs) or _is_unnamed(name, here)):
                differences.setdefault(
                    name, f"frame {number}: {name} is {theirs.get('value')}, where we have "
                          f"{[(field.name, value) for field, value in here]}")
    return agreed, list(differences.values())


def _is_unnamed(name, here):
    """Whether it is reserved, is data, or is a part of what the layers keep as one field."""
    return "reserved" in name or all(
        field.elements or field.kind in ("bytes", "rest") or field.name.startswith("reserved")
        or f".{field.name.replace('_', '')}." in name for field, _ in here)
