# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fixture for captures."""

import itertools
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from softhca import Error
from softhca.lab.base import BaseLab
from softhca.lab.device import Device
from softhca.vm.modules import CHECKOUT

COMMAND = CHECKOUT / "tools/softhca"
_PATIENCE = 60


class Capture:
    """Records from its creation until stop(), or the end of a `with` block, into `path`."""

    def __init__(self, device: Device, path: Path, mads: bool) -> None:
        self.path = path
        self._file = path.open("wb")
        self._messages = bytearray()
        self._patience = _PATIENCE * device.shell.slowdown
        target = device.shell.guest
        self._process = target.spawn(
            [str(COMMAND), "capture", device.name, "-w", "-", *["--mads"] * mads],
            target.environment, self._file.write, self._messages.extend, device.shell.netns)
        target.wait_until(lambda: b"\n" in self._messages or self._process.status is not None,
                          self._patience)
        if not self._messages.startswith(b"softhca: capturing"):
            self.close()
            raise Error(f"the capture did not start: {self._messages.decode()}")

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.close()
        if not failure:
            self.stop()

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self._process.signal(signal.SIGINT)
                self._process.wait(self._patience)

    def stop(self) -> None:
        """End after the packets that have passed by now. Raises if the capture lost any."""
        self.close()
        if self._process.status or b"dropped" in self._messages:
            raise Error(f"the capture is not whole: {self._messages.decode()}")

    @cached_property
    def packets(self) -> list[Any]:
        """Stops the capture, and gives its packets in the layers of softhca.layers."""
        from softhca.layers import read_capture  # Only a test that asks pays for scapy's import.

        self.stop()
        return list(read_capture(self.path))


@pytest.fixture
def capture(lab: BaseLab, tmp_path: Path) -> Iterator[Callable[..., Capture]]:
    """capture(device) starts a Capture of its packets; with mads=True, of its MADs alone."""
    if lab.driver != "softhca":
        pytest.skip(f"`softhca capture` does not serve {lab.driver}")
    if not lab.sees_packets:
        pytest.skip("a capture would need root on this machine")
    numbers = itertools.count(1)
    with ExitStack() as started:
        def start(device: Device, mads: bool = False) -> Capture:
            path = tmp_path / f"{device.name}-{next(numbers)}.pcapng"
            return started.enter_context(closing(Capture(device, path, mads)))

        yield start
