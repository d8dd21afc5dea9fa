# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What `softhca vm --hca ADDRESS` asks of a real card, on a made-up sysfs."""

import resource
import subprocess

import pytest

from harness import CHECKOUT
from softhca import Error
from softhca.vm import vfio

CARD, NEIGHBOUR = "0000:03:00.0", "0000:03:00.1"


def add_device(root, name, driver, group):
    device = root / "sys/bus/pci/devices" / name
    device.mkdir(parents=True)
    for link, target in ("driver", driver), ("iommu_group", group):
        if target:
            (root / target / "devices").mkdir(parents=True, exist_ok=True)
            (root / target / "devices" / name).symlink_to(device)
            (device / link).symlink_to(root / target)


def add_nodes(root):
    (root / "dev/vfio").mkdir(parents=True)
    for node in "vfio", "7":
        (root / "dev/vfio" / node).touch()


@pytest.mark.parametrize(("driver", "group", "neighbour", "problem"), [
    ("vfio-pci", None, None, "in no IOMMU group"),
    ("ib_mthca", "7", None, "bound to ib_mthca: bind it to vfio-pci"),
    (None, "7", None, "bound to no driver"),
    ("vfio-pci", "7", "e1000", f"{NEIGHBOUR} is in its IOMMU group, and is bound to e1000"),
    ("vfio-pci", "7", None, "cannot read and write /dev/vfio/7"),
])
def test_what_is_missing_is_named(tmp_path, driver, group, neighbour, problem):
    add_device(tmp_path, CARD, driver, group)
    add_device(tmp_path, NEIGHBOUR, neighbour, group)
    with pytest.raises(Error, match=problem):
        vfio.check(CARD, 0, tmp_path)


def test_ready_card_passes_unless_the_guest_cannot_be_locked(tmp_path, monkeypatch):
    add_device(tmp_path, CARD, "vfio-pci", "7")
    add_nodes(tmp_path)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (1 << 30, 1 << 30))
    vfio.check(CARD, 512, tmp_path)
    with pytest.raises(Error, match="`ulimit -l` allows 1024 MiB"):
        vfio.check(CARD, 2048, tmp_path)


@pytest.mark.parametrize(("cards", "status", "message"), [
    (["mt9"], 2, "'mt9' is not mt23108, mt25208, mt25204 or a PCI address"),
    (["ffff:ff:1f.7"], 125, "no PCI device ffff:ff:1f.7"),
    (["mt25204"] * 17, 125, "at most 16 models"),
])
def test_command_refuses_a_card_before_it_builds_anything(cards, status, message):
    job = subprocess.run([CHECKOUT / "tools/softhca", "vm", *(f"--hca={card}" for card in cards),
                          "true"], capture_output=True, text=True, timeout=60)
    assert job.returncode == status and message in job.stderr, job.stderr
