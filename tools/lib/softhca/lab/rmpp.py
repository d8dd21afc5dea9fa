# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the RMPP exerciser of tools/rmpp, which `make programs` builds."""

import re
from dataclasses import dataclass

from softhca import installation
from softhca.lab.shell import Job, Word
from softhca.lab.subnet import Port
from softhca.vm.modules import CHECKOUT

PROGRAM = installation.find("softhca-rmpp") or CHECKOUT / "build/tools/softhca-rmpp"


@dataclass(frozen=True)
class Transfer:
    """A request and its response, both verified. Without a response, `received` is 0."""

    sent: int
    received: int
    milliseconds: float


def serve(port: Port, *options: Word) -> Job:
    server = port.start(PROGRAM, "-C", port.name, *options, "server")
    server.wait_for_output("listening")
    return server


def send(client: Port, server: Port, *arguments: Word, timeout: float = 120) -> list[Transfer]:
    """`arguments` are the client's options and sizes."""
    job = client.tool(PROGRAM, "client", server.lid(), *arguments, timeout=timeout)
    return [Transfer(int(sent), int(received), float(time)) for sent, received, time in re.findall(
        r"sent (\d+) bytes, received (\d+) bytes: verified in (\S+) ms", job.stdout)]
