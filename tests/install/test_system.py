# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The life of an installation on a whole system. docs/install.md says which step runs where."""

import json
import re

import pytest

from harness.set_ups import rping
from harness.system import CLONE, LATE_HEADERS, listing
from softhca import __version__

pytestmark = pytest.mark.slow

# The records of apt, dpkg and ldconfig, and the key with which DKMS signs all modules
BOOKKEEPING = re.compile(r"var/(log/(apt/|dpkg|alternatives)|cache/(apt|debconf|ldconfig)/|lib/apt/"
                         r"|lib/dpkg/(status-old|triggers/)|lib/dkms/mok\.)")


def served_kernels(system):
    return set(re.findall(rf"softhca/{__version__}, (\S+), x86_64: installed$",
                          system.run("dkms", "status"), re.MULTILINE))


def check_loading_on_demand(guest, link_type):
    guest.sh("modprobe dummy numdummies=0; ip link add lone type dummy")
    assert not re.search(r"^(softhca|ib_)", guest.read_text("/proc/modules"), re.MULTILINE)
    guest.run("rdma", "link", "add", "lone0", "type", link_type, "netdev", "lone")
    assert guest.read("/sys/class/infiniband/lone0/softhca/netdev") == "lone"
    guest.sh("rdma link del lone0; ip link del lone")


def up(guest, *arguments):
    return json.loads(guest.run("softhca", "up", "--format=json", *arguments).stdout)


def check_rping(guest):
    rping(guest, *up(guest, "pair"))
    guest.run("softhca", "down")


def check_subnet(guest):
    ports = up(guest, "subnet", "--ports", 3)
    found = guest.run("ip", "netns", "exec", ports[0]["netns"], "ibnetdiscover", "--list").stdout
    assert sorted(line.split()[0] for line in found.splitlines()) == ["Ca", "Ca", "Ca", "Switch"]
    for port in ports:
        assert guest.read(f"/sys/class/infiniband/{port['device']}/ports/1/state") == "4: ACTIVE"
    guest.run("softhca", "down")


def check_installation(system):
    assert served_kernels(system) == {system.release("6.12")}
    assert system.run("head", "-n1", "/etc/libibverbs.d/rxe.driver") == "driver softhca\n"
    assert "reuse_devices" in system.run("python3", "-m", "pytest", "-p", "softhca.pytest_plugin",
                                         "-p", "no:cacheprovider", "--markers")


def uninstall(guest, *command):
    """With the module loaded, as it would be on a machine in use."""
    guest.run(*command, timeout=300)
    guest.run("rmmod", "softhca")
    assert "not found" in guest.run("modprobe", "softhca", check=False).stderr


def changes(before, system):
    changed = {path for path, _ in before.items() ^ listing(system.root).items()}
    return sorted(path for path in changed if not BOOKKEEPING.match(path))


def test_make_install_outlives_its_clone_serves_a_new_kernel_and_leaves_no_file(system):
    before = listing(system.root)
    system.clone()
    output = system.run("make", "-s", "-C", CLONE, "install")
    assert output.endswith(f"softhca: version {__version__} is installed in /usr/local\n"), output
    assert not system.run("git", "-C", CLONE, "status", "--short", "--ignored")
    system.run("rm", "-r", CLONE)
    check_installation(system)

    headers = [deb.name for deb in system.root.glob(f"./{LATE_HEADERS}/*.deb")]
    system.run("dpkg", "--install", *(f"{LATE_HEADERS}/{name}" for name in headers))
    assert served_kernels(system) == {system.release("6.12"), system.release("6.1")}
    with system.boot("6.1") as guest:
        check_loading_on_demand(guest, "softhca-ib")
    with system.boot("6.12") as guest:
        check_loading_on_demand(guest, "softhca")
        check_rping(guest)
        check_subnet(guest)
        uninstall(guest, "/usr/local/share/softhca/uninstall")

    system.run("dpkg", "--purge", *(name.partition("_")[0] for name in headers))
    assert changes(before, system) == []


def test_packages_work_and_leave_no_file(system, packages):
    before = listing(system.root)
    system.install_packages(packages, "*.deb")
    check_installation(system)
    with system.boot("6.12") as guest:
        check_loading_on_demand(guest, "softhca")
        check_rping(guest)
        check_subnet(guest)
        uninstall(guest, "dpkg", "--purge", "softhca", "softhca-dkms", "softhca-provider")
    assert changes(before, system) == []


def test_provider_package_stays_ahead_of_an_rxe_that_is_installed_later(system, packages):
    system.apt_get("update")
    system.apt_get("purge", "ibverbs-providers")
    system.install_packages(packages, "softhca-provider_*")
    system.apt_get("install", "ibverbs-providers")
    assert system.run("cat", "/etc/libibverbs.d/rxe.driver").splitlines() == [
        "driver softhca", "driver rxe", "driver softhca"]


def test_what_is_missing_is_named_before_anything_is_installed(system):
    def refusal(*prefix):
        return system.sh('! "$@" 2>&1', *prefix, "make", "-s", "-C", CLONE, "install")

    system.clone()
    assert "installing needs root" in refusal("setpriv", "--reuid=65534")
    assert "needs root, to write in /usr" in refusal("setpriv", "--reuid=65534", "env", "MODULE=no",
                                                     "RDMA_CORE_SOURCE=/nowhere", "CC=false")
    system.sh("rm /lib/modules/*/build")
    assert re.search("the headers of Linux .* are missing", refusal())
    system.run("rm", "/usr/sbin/dkms")
    assert "install the package dkms" in refusal()
    assert not list(system.root.glob("usr/local/*/softhca"))
