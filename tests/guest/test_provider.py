# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Installing the provider, and which devices libibverbs then gives it."""

import os
from dataclasses import replace

import pytest

from harness import CHECKOUT, stacks
from softhca import host
from softhca.lab.providers import library

OURS, STOCK = "libsofthca-rdmav34.so", "librxe-rdmav34.so"
MAKE = ("make", "-s", "-C", CHECKOUT, "-f", "provider/rules.mk")

# The order in which a tmpfs lists its files follows from the order of their creation.
WITH_FILES_IN_ORDER = """
from=$1 first=$2 second=$3
shift 3
mount -t tmpfs config /etc/libibverbs.d
cp "$from/$first" "$from/$second" /etc/libibverbs.d
ls -U /etc/libibverbs.d >&2
exec "$@"
"""


@pytest.fixture
def devices(lab):
    """The names of a softhca device and an rxe device."""
    return lab.single(driver="softhca").name, lab.single(driver="rxe").name


def providers(guest, devices, stack, *prefix):
    """The provider of each device, and what was printed on standard error."""
    job = guest.run(*prefix, *stack.prefix, stack.programs / "tools/providers")
    found = dict(line.split() for line in job.stdout.splitlines())
    return tuple(found[name] for name in devices), job.stderr


def in_both_orders(guest, devices, directory):
    """The providers that the files of `directory` lead to, for each order of those files."""
    files = ["rxe.driver", "softhca.driver"]
    outcomes = [providers(guest, devices, stacks.installed("stock"), "unshare", "--mount", "sh",
                          "-ec", WITH_FILES_IN_ORDER, "sh", directory, *order)
                for order in (files, files[::-1])]
    assert sorted(listing.split() for _, listing in outcomes) == [files, files[::-1]]
    return {chosen for chosen, _ in outcomes}


def test_installed_provider_takes_our_devices_and_no_other_in_any_order_of_files(guest, devices):
    plain = guest.directory / "plain"
    plain.mkdir()
    (plain / "rxe.driver").write_text("driver rxe\n")
    (plain / "softhca.driver").write_text("driver softhca\n")
    try:
        # The checkout's build need not suit the guest's rdma-core, and a guest compiles slowly.
        guest.run(*MAKE, "install-provider", f"PROVIDER={library()}", f"--old-file={library()}")
        assert in_both_orders(guest, devices, plain) == {(OURS, STOCK), (STOCK, STOCK)}, \
            "a file of its own should win in only one order"
        guest.run("cp", "-r", "/etc/libibverbs.d", "/run/installed")
        assert in_both_orders(guest, devices, "/run/installed") == {(OURS, STOCK)}
    finally:
        guest.run(*MAKE, "uninstall-provider")
    assert providers(guest, devices, stacks.installed("stock")) == ((STOCK, STOCK), "")


def test_environment_chooses_the_provider_for_both_link_types(ib_lab, devices):
    names = (*devices, ib_lab.switched_ports(1)[0].name)
    assert providers(ib_lab.root, names, stacks.installed("softhca")) == ((OURS, STOCK, OURS), "")


def test_staged_installation_can_be_repeated_and_undone(tmp_path):
    def files():
        return {str(path.relative_to(stage)): path.read_bytes()
                for path in stage.rglob("*") if path.is_file()}

    stage = tmp_path / "a stage"
    config = stage / "etc/libibverbs.d"
    config.mkdir(parents=True)
    (config / "all").write_text("# driver rxe\ndriver mlx5\n\tdriver  rxe \ndriver rxe2\n")
    (config / "siw.driver").write_text("driver siw\n")
    before = files()

    for _ in range(2):
        host.run(*MAKE, "install-provider", f"DESTDIR={stage}")
        assert (config / "all").read_text() == ("# driver rxe\ndriver mlx5\ndriver softhca\n"
                                                "\tdriver  rxe \ndriver softhca\ndriver rxe2\n")
    assert set(files()) - set(before) == {"etc/libibverbs.d/softhca.driver",
                                          f"usr/lib/x86_64-linux-gnu/libibverbs/{OURS}"}
    host.run(*MAKE, "uninstall-provider", f"DESTDIR={stage}")
    assert files() == before


def test_provider_is_built_again_for_another_rdma_core_whatever_its_date(tmp_path):
    def is_built_for(release):
        header.write_text(release)
        os.utime(header, (0, 0))
        return "-libverbs" in host.run(*MAKE, "provider", "CC=echo", f"VERBS_H={header}",
                                       f"PROVIDER_OUT={tmp_path}")

    header = tmp_path / "verbs.h"
    for release in "44", "56", "44":
        assert is_built_for(release)
        (tmp_path / OURS).touch()
        assert not is_built_for(release)


@pytest.mark.slow
def test_rdma_core_56_takes_only_the_provider_that_was_built_for_it(guest, devices):
    assert providers(guest, devices, stacks.debian_13("softhca")) == ((OURS, STOCK), "")

    stock = stacks.debian_13("stock")
    stale = replace(stock, prefix=stock.prefix + stacks.installed("softhca").prefix)
    chosen, complaint = providers(guest, devices, stale)
    assert chosen == (STOCK, STOCK)
    assert "built for another rdma-core release" in complaint
