# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tests here run on InfiniHost models. Many are the software device's, imported unchanged."""

import pytest

from softhca.lab.rig import Rigs
from softhca.vm import hca

QUICK_CARD = "mt25204"


@pytest.fixture(scope="session", params=[
    pytest.param(card, marks=() if card == QUICK_CARD else pytest.mark.slow) for card in hca.CARDS])
def card(request, pytestconfig):
    """The name of each model in turn."""
    if pytestconfig.getoption("driver") != "softhca":
        pytest.skip("--driver does not apply to cards")
    return request.param


@pytest.fixture(scope="session")
def rigs(guests, card):
    """Guests with three such cards, which make the `subnet`."""
    rigs = Rigs(lambda: guests.boot(cards=[card] * 3))
    yield rigs
    rigs.shut_down()


@pytest.fixture
def either_link(subnet):
    return subnet.pair
