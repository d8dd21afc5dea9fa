# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca doctor`. It starts slowly in a guest, so each run meets many problems."""

import re
import subprocess

import pytest

from harness import CHECKOUT
from softhca.doctor import CannotCheck, nftables

pytestmark = pytest.mark.softhca_only

SOFTHCA = CHECKOUT / "tools/softhca"
PORT = 4791

TROUBLES = """
modprobe -a ib_umad nf_tables
modprobe dummy numdummies=0
ip link add tiny up mtu 300 type dummy
ip link add good up type dummy
ip address add 10.9.0.1/24 dev good
ip address add 10.9.1.1/24 dev tiny
rdma link add roce type softhca netdev tiny
rdma link add lone type softhca-ib netdev good
nft 'table inet wall { chain in { type filter hook input priority 0; udp dport 4791 drop; }; }'
"""
AS_USER = ("prlimit", "--memlock=65536", "setpriv", "--reuid=65534", "--regid=65534",
           "--clear-groups")


def problems(text):
    """Each cause, and its remedy."""
    return dict(re.findall(r"^PROBLEM +(.*)\n  remedy +(.*)$", text, re.MULTILINE))


def test_problems_are_named_and_their_remedies_cure_them(guest):
    guest.sh(TROUBLES)
    guest.until("the lone port has a switch",
                lambda: "INIT" in guest.read("/sys/class/infiniband/lone/ports/1/state"))
    try:
        job = guest.run(SOFTHCA, "doctor", check=False)
        found = problems(job.stdout)
        assert (job.status, list(found)) == (1, [
            "ports: lone is Init: no subnet manager has brought the port up: "
            "start opensm in fabric 'default'",
            "ports: roce is Down: the MTU of tiny is 300, and RoCE needs 340",
            "firewall: the chain `inet wall in` drops UDP port 4791 on tiny, "
            "so roce hears no other host"]), job

        for remedy in found.values():
            guest.sh(re.search("`sudo (.*?)`", remedy)[1])
        guest.until("the port is managed",
                    lambda: "ACTIVE" in guest.read("/sys/class/infiniband/lone/ports/1/state"))
        assert set(re.findall(r"^\w+", guest.run(SOFTHCA, "doctor").stdout, re.MULTILINE)) == {"ok"}
    finally:
        guest.sh("nft flush ruleset; pkill -KILL -x opensm || :")


@pytest.mark.slow
def test_user_is_told_of_the_memory_limit_and_of_closed_or_missing_files(device):
    # The checkout may be where that user cannot read.
    script = """
        mount -t tmpfs tmpfs /mnt
        cp -r "$1/softhca" "$1/lib" /mnt
        mount -t tmpfs tmpfs /dev/infiniband
        install -m 600 /dev/null /dev/infiniband/rdma_cm
        shift
        exec "$@" /mnt/softhca doctor"""
    job = device.run("unshare", "--mount", "sh", "-ec", script, "sh", SOFTHCA.parent, *AS_USER,
                     check=False)
    assert [re.sub(r"uverbs\d+", "uverbsN", cause) for cause in problems(job.stdout)] == [
        "locked memory: `ulimit -l` is 64 KiB, and queues and regions count against it",
        "device files: /dev/infiniband lacks uverbsN",
        "device files: you may not open rdma_cm in /dev/infiniband"], job


# The emulated machine has no EFI, so its variable is a plain file; the refusal is the kernel's.
LOCKED_DOWN = r"""
mount -t securityfs securityfs /sys/kernel/security
mount -t tmpfs tmpfs /sys/firmware
mkdir -p /sys/firmware/efi/efivars
printf '\6\0\0\0\1' >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
modprobe softhca && exit 2
exec "$1" doctor
"""
STRIPPED = """
mount -t tmpfs tmpfs /lib/modules
mount -t tmpfs tmpfs /etc/libibverbs.d
exec env -u RDMAV_DRIVERS "$1" doctor
"""


@pytest.mark.slow
@pytest.mark.parametrize("append, script, causes", [
    ("lockdown=integrity", LOCKED_DOWN, [
        "module signature: Secure Boot is on, so the kernel is locked down, and softhca.ko cannot "
        "load: it is not signed"]),
    ("", STRIPPED, ["RDMA core: Linux .* lacks ib_core, ib_uverbs, rdma_ucm",
                    "module: the headers of Linux .* are missing", "provider: "]),
], ids=["secure_boot", "no_core_or_headers"])
def test_kernel_that_cannot_have_the_module_is_explained(kernel_name, tmp_path, append, script,
                                                         causes):
    if kernel_name == "debug":
        pytest.skip("the debug kernel has no lockdown, and its RDMA core is built in")
    result = subprocess.run(
        [SOFTHCA, "vm", "--kernel", kernel_name, "--append", append, "--",
         "sh", "-ec", script, "sh", SOFTHCA],
        cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800)
    assert result.returncode == 1, result
    for pattern, cause in zip(causes, problems(result.stdout), strict=True):
        assert re.match(pattern, cause)


def chain(rules, policy="accept", others="", family="inet"):
    hook = f"type filter hook input priority 0; policy {policy}"
    return ["nft", f"table {family} wall {{ {others}\nchain in {{ {hook}\n{rules}\n}}\n}}"]


def iptables(*rules):
    return ["sh", "-ec", 'for rule; do iptables-nft $rule; done', "sh", *rules]


ZONES = "chain open { udp dport 4791 accept; }; chain shut { tcp dport 22 accept; };"
FIREWALLS = {
    "open": (chain(""), False),
    "closed": (chain("iif lo accept; ct state established,related accept; tcp dport 22 accept; "
                     "ip saddr 192.0.2.1 accept; ip protocol icmp accept", "drop"), True),
    "port_opened_to_a_network": (chain("ip saddr 10.0.0.0/8 udp dport 4791 accept", "drop"), False),
    "stranger_banned": (chain("ip saddr 192.0.2.1 drop; ct state invalid drop"), False),
    "tcp_port_opened": (chain("tcp dport 4791 accept; counter reject"), True),
    "range": (chain("udp dport { 53, 4000-5000 } accept", "drop"), False),
    "all_but": (chain("udp dport != 53 drop"), True),
    "high_ports": (chain("udp dport > 1023 log drop"), True),
    "named_set": (chain("udp dport @ports accept", "drop",
                        "set ports { type inet_service; elements = { 4791 }; };"), False),
    "other_family": (chain("", "drop", family="ip6"), False),
    "open_zone": (chain('iifname "veth*" jump open; reject', others=ZONES), False),
    "goto_falls_to_policy": (chain("goto shut; accept", "drop", ZONES), True),
    "verdict_map": (chain("ct state vmap { established : accept, new : jump shut }", "drop",
                          ZONES), True),
    "iptables_closed": (iptables("-A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT",
                                 "-A INPUT -j REJECT"), True),
    "iptables_opened": (iptables("-P INPUT DROP", "-A INPUT -p udp --dport 4791 -j ACCEPT"), False),
}


@pytest.mark.slow
@pytest.mark.reuse_devices
@pytest.mark.parametrize("name", FIREWALLS)
def test_reading_of_a_firewall_agrees_with_what_it_does(pair, name):
    command, blocks = FIREWALLS[name]
    server = pair.server

    def arrivals():
        return sum(server.counters().values())

    try:
        server.run(*command)
        found = nftables.blocking_chains(server.shell.json("nft", "list", "ruleset"),
                                         nftables.Packet("ipv4", server.netdev.name, PORT))
        pair.client.run("ping", "-c", 1, "-W", 0.1, server.ip4, check=False)
        before = arrivals()
        pair.client.run("bash", "-c", 'echo >"/dev/udp/$1/$2"', "bash", server.ip4, PORT)
        assert (bool(found), arrivals() == before) == (blocks, blocks)
    finally:
        server.run("nft", "flush", "ruleset")


@pytest.mark.slow
def test_rule_whose_ports_are_hidden_gets_no_verdict(lab):
    shell = lab.namespace()
    shell.run(*iptables("-P INPUT DROP", "-A INPUT -p udp -m multiport --dports 53,4791 -j ACCEPT"))
    with pytest.raises(CannotCheck, match="-m multiport"):
        nftables.blocking_chains(shell.json("nft", "list", "ruleset"),
                                 nftables.Packet("ipv4", "eth0", PORT))
