# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fixtures that only this suite needs. docs/pytest.md describes the others."""

import socket

import pytest

from harness import stacks
from softhca.host import run
from softhca.lab import clients
from softhca.lab.device import Netdev, Pair
from softhca.lab.subnet import Port
from softhca.vm import modules
from softhca.vm.qemu import Cable


@pytest.fixture(scope="session")
def guest_modules():
    return [modules.SOFTHCA_TEST]


@pytest.fixture(scope="session")
def guest_userland(pytestconfig):
    return stacks.whole_debian_13() if pytestconfig.getoption("debian_13") else None


@pytest.fixture(scope="session")
def checked_slabs(checked_slabs, pytestconfig):
    """Checking every cache makes each program start much more slowly."""
    return "*" if pytestconfig.getoption("slow") else checked_slabs


@pytest.fixture
def kernel_client(pytestconfig):
    """For tests that use softhca_test.ko. A guest loads it on demand, but a real machine never."""
    if not pytestconfig.getoption("device"):
        yield
    elif module := pytestconfig.getoption("test_module"):
        run("insmod", module.resolve())
        yield
        run("rmmod", modules.SOFTHCA_TEST.name)
    else:
        pytest.skip("needs softhca_test.ko in this machine's kernel: see --test-module")


@pytest.fixture
def rxe_pair(rig, rigs):
    """A Pair whose server is softhca, in a namespace, and whose client is rxe."""
    return rigs.topology("rxe_pair")


@pytest.fixture
def ipoib(lab, subnet, pytestconfig):
    """The subnet's pair, with IPoIB interfaces for netdevs."""
    if pytestconfig.getoption("device"):
        yield lab.pair()
        return
    yield clients.ipoib(lab.root, subnet.pair)
    lab.root.run("rmmod", "ib_ipoib")


@pytest.fixture
def exclusive_lab(lab):
    """The mode can change only while the initial namespace is the only one."""
    def set_mode(mode):
        lab.root.until(f"the mode is {mode}", lambda: not lab.root.run(
            "rdma", "system", "set", "netns", mode, check=False).status)

    set_mode("exclusive")
    yield lab
    lab.quiesce()
    lab.clear()
    set_mode("shared")


@pytest.fixture(params=["roce", pytest.param("infiniband", marks=pytest.mark.slow)])
def either_link(rig, request):
    """Runs a test twice: with `pair`, and with the pair of `subnet`."""
    if request.param == "infiniband":
        return request.getfixturevalue("subnet").pair
    pair = request.getfixturevalue("pair")
    if isinstance(pair.server, Port):
        pytest.skip(f"{pair.server.name} is not a RoCE device")
    return pair


@pytest.fixture(params=["one_device", "two_namespaces"])
def any_pair(rig, rigs, request):
    """Runs a test twice: with one device at both ends, and as with `pair`."""
    if request.param == "one_device":
        return Pair(rigs.topology("single"), rigs.topology("single"))
    return rigs.topology("pair")


@pytest.fixture
def two_guests(boot):
    """Two new guests on one Ethernet cable, as a (Lab, Netdev) each: lab.device(netdev, "rxe")."""
    guests = []
    for host, end in enumerate(socket.socketpair(), start=1):
        with end:
            lab = boot(cpus=1, memory_mib=1024, cables=[Cable(end, f"02:00:00:00:00:0{host}")])
        lab.root.run("modprobe", "virtio_net")
        guests.append((lab, Netdev(lab.root, "eth0", subnet=200, host=host).configure()))
    return guests
