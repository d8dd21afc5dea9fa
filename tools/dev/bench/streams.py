# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""perftest and iperf3 as tools."""

import json
import math
from functools import partial

from bench.model import MIB, Run, Tool, Turn
from softhca import Error
from softhca.lab import programs
from softhca.lab.device import Device
from softhca.lab.shell import Job, Word

_IPERF_PORT = 5201
# perftest refuses fewer.
_LEAST_ITERATIONS = 5


def _perftest(turn: Turn, program: str, *options: Word) -> tuple[Job, Job]:
    """Return the server and the client. iWARP has no way to connect but rdma_cm."""
    pair = turn.pair
    iwarp = pair.server.driver == "siw"

    def command(device: Device) -> list[Word]:
        addressing: list[Word] = ["-R"] if iwarp else device.gid_option("-x")
        return turn.command(device, program, "-F", "-d", device.name, *addressing, *options)

    def listening(device: Device) -> bool:
        return programs.cm_listener(device) if iwarp else programs.tcp_listener(device)

    return programs.exchange(pair, command(pair.server), [*command(pair.client), pair.server.ip4],
                             listening, turn.timeout)


def _results(job: Job) -> list[float]:
    for row in (line.split() for line in job.stdout.splitlines()):
        if len(row) >= 5 and row[0].isdecimal():
            return [float(cell) for cell in row]
    raise Error(f"no results:\n{job!r}")


def _throughput(job: Job) -> tuple[dict[str, float], float]:
    """The figures, and the messages a second from whichever column has more digits."""
    size, _, _, mib_s, mpps = _results(job)
    rate = mib_s * MIB / size if mib_s * 1e2 > mpps * 1e6 else mpps * 1e6
    if not 0 < rate < math.inf:
        raise Error(f"perftest could not calibrate its clock, or nothing arrived:\n{job!r}")
    return {"bandwidth": rate * size / MIB, "rate": rate / 1000}, rate


def bandwidth(operation: str, size: int, *options: Word) -> Tool:
    def measure(turn: Turn) -> Run:
        count = max(turn.count, _LEAST_ITERATIONS)
        sizing: list[Word] = [] if operation == "atomic" else ["-s", size]
        # Finding the peak takes a time that grows with the square of the iterations.
        _, client = _perftest(turn, f"ib_{operation}_bw", *sizing, "-n", count, "--noPeak",
                              *options)
        figures, rate = _throughput(client)
        return Run(figures, count / rate, count * size)
    return measure


def unreliable_bandwidth(transport: str, size: int) -> Tool:
    """What the receiver counts in a fixed time, since a dropped message is never sent again."""
    def measure(turn: Turn) -> Run:
        server, _ = _perftest(turn, "ib_send_bw", "-c", transport, "-s", size,
                              "-D", math.ceil(turn.seconds), "-f", 0)
        return Run(_throughput(server)[0], payload_bytes=size * int(_results(server)[1]))
    return measure


def latency(operation: str, size: int, *options: Word) -> Tool:
    def measure(turn: Turn) -> Run:
        count = max(turn.count, _LEAST_ITERATIONS)
        sizing: list[Word] = [] if operation == "atomic" else ["-s", size]
        _, client = _perftest(turn, f"ib_{operation}_lat", *sizing, "-n", count, *options)
        _, _, _, _, median, mean, _, p99, _ = _results(client)
        if not 0 < median < math.inf:
            raise Error(f"perftest could not calibrate its clock:\n{client!r}")
        # Of a ping-pong, perftest reports half.
        legs = 2 if operation in ("send", "write") else 1
        return Run({"median": median, "p99": p99}, count * legs * mean / 1e6, count * size)
    return measure


def tcp(size: int) -> Tool:
    """One stream in writes of `size` bytes, as its receiver timed it."""
    def measure(turn: Turn) -> Run:
        server, client = turn.pair.server, turn.pair.client
        _, job = programs.exchange(
            turn.pair, ["iperf3", "--server", "--one-off"],
            ["iperf3", "--json", "--client", server.ip4, "--bind", client.ip4,
             "--length", size, "--bytes", turn.count * size],
            partial(programs.tcp_listener, port=_IPERF_PORT), turn.timeout)
        received = json.loads(job.stdout)["end"].get("sum_received")
        if not received:
            raise Error(f"no results:\n{job!r}")
        return Run({"bandwidth": received["bytes"] / received["seconds"] / MIB},
                   received["seconds"], received["bytes"])
    return measure
