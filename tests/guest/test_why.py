# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca why`, the causes in vendor_err, and the tracepoint."""

import json
import re

import pytest

from harness import BUILD, CHECKOUT, teardown
from softhca.lab.device import Pair

pytestmark = [pytest.mark.softhca_only, pytest.mark.reuse_devices]

SOFTHCA = CHECKOUT / "tools/softhca"
MISTAKE = BUILD / "tests/faults/mistake"
WRITE = "a WRITE of 1024 bytes at {address}"
PSN = 0x123456

# The device that explains each mistake, its cause and sentence, and the sender's own cause.
MISTAKES = {
    "lkey": ("client", "lkey_invalid", "lkey_invalid",
             f"QP {{a}} gave up on {WRITE}: no MR has lkey {{lkey}}"),
    "rkey": ("server", "rkey_invalid", "remote_access_error",
             f"QP {{b}} refused {WRITE}: no MR has rkey {{rkey}}"),
    "bounds": ("server", "rkey_out_of_bounds", "remote_access_error",
               f"QP {{b}} refused {WRITE}: the MR for rkey {{rkey}} ends 512 bytes earlier"),
    "mr_permission": ("server", "rkey_permission", "remote_access_error",
                      f"QP {{b}} refused {WRITE}: "
                      "the MR for rkey {rkey} does not allow REMOTE_WRITE"),
    "qp_permission": ("server", "qp_permission", "remote_invalid_request",
                      f"QP {{b}} refused {WRITE}: the QP's qp_access_flags do not allow it"),
    "no_receive": ("server", "out_of_buffer", "rnr_retry_exceeded",
                   "QP {b} refused a SEND of 1024 bytes: no receive is posted"),
    "small_receive": ("server", "receive_too_small", "remote_invalid_request",
                      "QP {b} refused a SEND of 1024 bytes: "
                      "it needs at least 1024 bytes, and the receive has 100"),
    "qpn": ("server", "rx_unknown_qp", "retry_exceeded",
            "The port dropped a packet: there is no QP 999999"),
    "psn": ("server", "out_of_sequence", "retry_exceeded",
            f"QP {{b}} refused {WRITE}: its PSN {PSN} is ahead of the expected {PSN - 100}"),
    "mtu": ("server", "mtu_mismatch", "remote_invalid_request",
            f"QP {{b}} refused {WRITE}: a packet has 256 bytes, and the QP's path MTU is {{mtu}}"),
    "qkey": ("server", "rx_wrong_qkey", "ok", "QP {b} refused a SEND of 1024 bytes: "
             "its Q_Key is 0x1234, and the QP's is 0x1badcafe"),
    "pkey": ("server", "rx_wrong_pkey", "retry_exceeded",
             f"QP {{b}} refused {WRITE}: its P_Key 0x0000 does not match 0xffff"),
}


def forget(*devices):
    for device in devices:
        device.shell.write(f"/sys/class/infiniband/{device.name}/softhca/errors", "clear")


def make(guest, pair, *names):
    job = guest.run(MISTAKE, teardown.end(pair.client), teardown.end(pair.server), *names)
    keys = "a", "b", "rkey", "lkey", "address", "vendor_err"
    return {name: dict(zip(keys, values))
            for name, *values in map(str.split, job.stdout.splitlines())}


def expect_explanations(guest, pair, names, mtu):
    forget(pair.client, pair.server)
    made = make(guest, pair, *names)
    told = {(entry["device"], entry["cause"], entry["sentence"])
            for entry in json.loads(guest.run(SOFTHCA, "why", "--json").stdout)}
    causes = ["ok", *pair.client.counters()]
    for name in names:
        side, cause, own_cause, sentence = MISTAKES[name]
        assert (getattr(pair, side).name, cause, sentence.format(mtu=mtu, **made[name])) in told
        assert causes[int(made[name]["vendor_err"])] == own_cause


def test_each_mistake_on_infiniband_has_its_own_explanation(guest, subnet):
    expect_explanations(guest, subnet.pair, list(MISTAKES), mtu=4096)
    # Other tests of this subnet expect no errors.
    subnet.pair.client.tool("perfquery", "-R", subnet.pair.server.lid(), 1)


def test_each_mistake_on_roce_has_its_own_explanation(guest, any_pair):
    """A RoCE port has only one P_Key."""
    expect_explanations(guest, any_pair, [name for name in MISTAKES if name != "pkey"], mtu=1024)


def test_errors_are_listed_in_order_with_their_repeats_until_cleared(guest, device, kernel_log):
    forget(device)
    qpn = make(guest, Pair(device, device), "no_receive")["no_receive"]
    first, second = guest.run(SOFTHCA, "why", device.name).stdout.splitlines()
    assert re.fullmatch(rf"\d\d:\d\d:\d\d {device.name}: QP {qpn['b']} refused .* "
                        r"\(out_of_buffer, 3 times\)", first)
    assert second.endswith(f"its peer, QP {qpn['b']}, still has no receive after 2 retries "
                           "(rnr_retry_exceeded)")
    assert guest.sh('"$1" why --clear; "$1" why', SOFTHCA).stdout == "No errors.\n"


def test_only_root_may_ask(guest, device):
    job = guest.run("setpriv", "--bounding-set=-all", "--reuid=65534", "cat",
                    f"/sys/class/infiniband/{device.name}/softhca/errors", check=False)
    assert "Permission denied" in job.stderr


def test_tracepoint_has_every_error_and_the_log_only_a_few(guest, device):
    job = guest.sh("""
        mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
        cd /sys/kernel/tracing
        echo >trace
        echo 1 >events/softhca/softhca_error/enable
        before=$(dmesg | grep -c 'has failed: lkey_invalid' || true)
        "$@" >/dev/null
        echo 0 >events/softhca/softhca_error/enable
        grep -c 'lkey_invalid: QP [0-9]* gave up on a WRITE' trace
        echo $(($(dmesg | grep -c 'has failed: lkey_invalid') - before))
        """, MISTAKE, teardown.end(device), teardown.end(device), *["lkey"] * 25)
    traced, logged = map(int, job.stdout.split())
    assert traced == 25 > logged
