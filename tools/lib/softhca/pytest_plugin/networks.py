# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fixtures for devices, ready for traffic."""

from typing import cast

import pytest

from softhca.lab.base import BaseLab
from softhca.lab.device import Device, Pair
from softhca.lab.rig import Rigs
from softhca.lab.subnet import Subnet


@pytest.fixture
def device(lab: BaseLab, rigs: Rigs) -> Device:
    """One Device, in the initial namespace."""
    return cast(Device, rigs.topology("single"))


@pytest.fixture
def pair(lab: BaseLab, rigs: Rigs) -> Pair:
    """A Pair of RoCE devices in two namespaces, joined by a veth."""
    return cast(Pair, rigs.topology("pair"))


@pytest.fixture
def ib_lab(lab: BaseLab) -> BaseLab:
    """The Lab, for tests that build InfiniBand subnets of their own."""
    if lab.driver == "rxe":
        pytest.skip("rxe has no InfiniBand ports")
    return lab


@pytest.fixture
def subnet(ib_lab: BaseLab, rigs: Rigs) -> Subnet:
    """A Subnet of three active InfiniBand ports in three namespaces. The first runs OpenSM."""
    return cast(Subnet, rigs.topology("subnet"))
