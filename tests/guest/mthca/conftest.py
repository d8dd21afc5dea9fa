# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tests here run on InfiniHost models. Many are the software device's, imported unchanged."""

import re

import pytest

from harness import cards
from softhca.lab.rig import Rigs
from softhca.vm import hca

QUICK_CARD = "mt25204"


def pytest_configure(config):
    config.addinivalue_line("markers", "driver_logs(pattern): provokes such lines from ib_mthca")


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
def rig(rig, rigs, request):
    """A test also fails if the driver complains of anything that it did not provoke.

    pytest looks for parameters only among this one's arguments, and `rigs` brings the cards.
    """
    yield rig
    provoked = [marker.args[0] for marker in request.node.iter_markers("driver_logs")]
    assert not [line for line in cards.complaints(rig.new_log())
                if not any(re.search(pattern, line) for pattern in provoked)]


@pytest.fixture
def either_link(subnet):
    return subnet.pair
