# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Where a test's commands run: the options and markers that decide it, and the checks after."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pytest

from softhca import Error
from softhca.lab import local, providers
from softhca.lab.base import BaseLab
from softhca.lab.machine import LocalMachine
from softhca.lab.network import Lab
from softhca.lab.rig import Guests, Rig, Rigs
from softhca.lab.shell import Shell
from softhca.userland import Userland
from softhca.vm import kernel
from softhca.vm.modules import Recipe

_MARKERS = (
    "reuse_devices: leaves its devices and network as it found them, for the next test to have",
    "any_device: changes no device, network or module, and so may run with --device",
    "softhca_only: tests what no other driver has, and is skipped on another",
    "provider(name): uses that libibverbs provider, whatever --provider says",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("softhca")
    group.addoption("--kernel", action="append", type=kernel.bootable,
                    help=f"a kernel for the guests: {', '.join(kernel.NAMES)}, or the directory of "
                         f"your own build; may repeat (default: {kernel.DEFAULT})")
    group.addoption("--driver", choices=("softhca", "rxe"), default="softhca",
                    help="the driver of the guests' devices; rxe gives a second opinion on a test")
    group.addoption("--provider", choices=providers.NAMES,
                    help="the libibverbs provider for softhca's devices "
                         f"(default: {providers.DEFAULT}, or stock with --device)")
    group.addoption("--device", action="append", metavar="NAME",
                    help="use no guest, and run the tests marked any_device on this RDMA device "
                         "of this machine; give it twice for a pair")


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    if names := config.getoption("device"):
        if config.getoption("kernel") or config.getoption("driver") != "softhca":
            raise pytest.UsageError("--kernel and --driver are for guests, and --device uses none")
        try:
            local.check_devices(names)
        except Error as error:
            raise pytest.UsageError(f"--device: {error}") from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "kernel_name" in metafunc.fixturenames:
        metafunc.parametrize("kernel_name", _kernel_names(metafunc.config), indirect=True,
                             scope="session")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if "kernel_name" in getattr(item, "fixturenames", ()):
        _spare_real_devices(item)
    if item.get_closest_marker("softhca_only"):
        names = item.config.getoption("device")
        if (local.driver_of(names) if names else item.config.getoption("driver")) != "softhca":
            pytest.skip("only softhca has this")


def _kernel_names(config: pytest.Config) -> list[str]:
    if config.getoption("device"):
        return ["host"]
    return list(dict.fromkeys(config.getoption("kernel") or [kernel.DEFAULT]))


def _provider(item: pytest.Item) -> str:
    if marker := item.get_closest_marker("provider"):
        return str(*marker.args)
    option = item.config.getoption
    in_our_guest = option("driver") == "softhca" and not option("device")
    return str(option("provider") or (providers.DEFAULT if in_our_guest else "stock"))


def _spare_real_devices(item: pytest.Item) -> None:
    if item.config.getoption("device") and not item.get_closest_marker("any_device"):
        pytest.skip("needs a guest, whose devices and network it may change (not any_device)")


@pytest.fixture(scope="session")
def kernel_name(request: pytest.FixtureRequest) -> str:
    """Each --kernel in turn, or `host` with --device."""
    return str(getattr(request, "param", _kernel_names(request.config)[0]))


@pytest.fixture(scope="session")
def guest_modules() -> Sequence[Recipe]:
    """More modules to build for the guests. They are unloaded with the devices after a test."""
    return []


@pytest.fixture(scope="session")
def guest_userland() -> Userland | None:
    """Another release's programs and libraries, for the guests to use in place of the host's."""
    return None


@pytest.fixture(scope="session")
def checked_slabs() -> str:
    """The caches for slub_debug. The module's and the RDMA core's objects are in these."""
    return "kmalloc-*"


@pytest.fixture(scope="session")
def guests(kernel_name: str, guest_modules: Sequence[Recipe], checked_slabs: str,
           guest_userland: Userland | None, pytestconfig: pytest.Config,
           tmp_path_factory: pytest.TempPathFactory) -> Guests:
    if pytestconfig.getoption("device"):
        pytest.skip("needs a guest of its own")
    return Guests(kernel_name, pytestconfig.getoption("driver"), tmp_path_factory.mktemp("guest"),
                  guest_modules, checked_slabs, guest_userland)


@pytest.fixture(scope="session")
def rigs(kernel_name: str, request: pytest.FixtureRequest,
         tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rigs]:
    names = request.config.getoption("device")

    def borrow_devices() -> Rig[BaseLab]:
        machine = LocalMachine(tmp_path_factory.mktemp("host"))
        return Rig(machine, lambda: local.LocalLab(machine, names))

    rigs = Rigs(borrow_devices if names else request.getfixturevalue("guests").boot)
    yield rigs
    rigs.shut_down()


@pytest.fixture
def rig(rigs: Rigs, request: pytest.FixtureRequest) -> Iterator[Rig[BaseLab]]:
    # A test that asks for its fixtures as it runs has not been looked at yet.
    _spare_real_devices(request.node)
    reuse_devices = request.node.get_closest_marker("reuse_devices") is not None
    failures = request.session.testsfailed
    rig = rigs.begin_test(reuse_devices)
    with rig.lab.provider(_provider(request.node)):
        yield rig
    rigs.end_test(keep_devices=reuse_devices and request.session.testsfailed == failures)


@pytest.fixture
def lab(rig: Rig[BaseLab]) -> BaseLab:
    """The Lab, for tests that build a network of their own."""
    return rig.lab


@pytest.fixture
def guest(lab: BaseLab) -> Shell:
    """A Shell in the initial namespace."""
    return lab.root


@pytest.fixture
def kernel_log(rig: Rig[BaseLab]) -> Callable[[], list[str]]:
    """A function that returns the lines which the kernel has logged during this test."""
    return rig.new_log


@pytest.fixture
def boot(guests: Guests, request: pytest.FixtureRequest) -> Iterator[Callable[..., Lab]]:
    """A function that boots a guest for this test alone and returns its Lab.

    It takes the fields of softhca.vm.qemu.Machine, such as memory_mib, cpus and append.
    """
    with ExitStack() as booted:
        def boot_one(**settings: Any) -> Lab:
            rig = guests.boot(**settings)
            booted.callback(rig.shut_down)
            booted.enter_context(rig.lab.provider(_provider(request.node)))
            return rig.lab

        yield boot_one
