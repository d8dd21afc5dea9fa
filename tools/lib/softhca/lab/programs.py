# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the stock client and server programs between two devices."""

import re
from collections.abc import Callable, Sequence
from ipaddress import ip_address

from softhca.lab.device import Device, Pair
from softhca.lab.shell import CommandFailed, Job, Word

TCP_PORT = 18515

Listening = Callable[[Device], bool]


def tcp_listener(device: Device, port: int = TCP_PORT) -> bool:
    tables = device.shell.read_files("/proc/net/tcp", "/proc/net/tcp6").values()
    return any(re.search(f":{port:04X} 0+:0000 0A", table) for table in tables)


def cm_listener(device: Device) -> bool:
    ids = device.shell.json("rdma", "resource", "show", "cm_id", "link", device.name)
    return any(entry.get("state") == "LISTEN" for entry in ids)


def serve(device: Device, argv: Sequence[Word], listening: Listening) -> Job:
    """Start a server, and return when it listens."""
    server = device.start(*argv)
    device.shell.until(f"{argv[0]} listens",
                       lambda: server.status is not None or listening(device))
    if server.status is not None:
        raise CommandFailed(f"the server ended early:\n{server!r}")
    return server


def exchange(pair: Pair, server_argv: Sequence[Word], client_argv: Sequence[Word],
             listening: Listening, timeout: float = 60,
             succeeded: Callable[[Job], bool] = lambda job: job.status == 0) -> tuple[Job, Job]:
    """Run a server and its client until both have succeeded, and return them in that order."""
    server = serve(pair.server, server_argv, listening)
    client = pair.client.start(*client_argv)
    jobs = server, client
    shell = pair.client.shell
    shell.guest.wait_until(
        lambda: any(job.status and not succeeded(job) for job in jobs) or all(map(succeeded, jobs)),
        timeout * shell.slowdown)
    if not all(map(succeeded, jobs)):
        raise CommandFailed(f"{server!r}\n{client!r}")
    return jobs


def pingpong(pair: Pair, kind: str, *options: Word, addresses: tuple[str, str] | None = None,
             prefix: Sequence[Word] = ()) -> tuple[Job, Job]:
    """Run ibv_KIND_pingpong with its data check, between the GIDs of two addresses."""
    def command(device: Device, address: str) -> list[Word]:
        return [*prefix, f"ibv_{kind}_pingpong", "-c", "-d", device.name,
                *device.gid_option("-g", address), *options]

    server, client = addresses or (pair.server.ip4, pair.client.ip4)
    jobs = exchange(pair, command(pair.server, server),
                    [*command(pair.client, client), pair.server.ip4], tcp_listener)
    for job in jobs:
        if "invalid data" in job.output:
            raise CommandFailed(repr(job))
    return jobs


def rping(pair: Pair, count: int, size: int = 64, addresses: tuple[str, str] | None = None,
          client_prefix: Sequence[Word] = ()) -> tuple[Job, Job]:
    """Run rping with its data check. Both ends print a line for each ping."""
    # rdma_cm binds only to an address whose GID the core has already added.
    for device, address in zip((pair.server, pair.client), addresses or (None, None)):
        device.gid_index(address)
    return rping_at_once(pair, count, size, addresses, client_prefix)


def rping_at_once(pair: Pair, count: int, size: int = 64, addresses: tuple[str, str] | None = None,
                  client_prefix: Sequence[Word] = ()) -> tuple[Job, Job]:
    """Like rping(), for addresses that must be ready."""
    def scoped(address: str, device: Device) -> str:
        return f"{address}%{device.netdev.name}" if ip_address(address).is_link_local else address

    def succeeded(job: Job) -> bool:
        # Done with its pings, rping closes the channel that another of its threads still reads.
        lost_race = (job.status == 255 and job.stdout.count("ping data") == count
                     and job.stderr.endswith("rdma_get_cm_event: Bad file descriptor\n"))
        return job.status == 0 or lost_race

    server, client = addresses or (pair.server.ip4, pair.client.ip4)
    common: list[Word] = ["rping", "-v", "-V", "-C", count, "-S", size]
    return exchange(pair, [*common, "-s", "-a", scoped(server, pair.server)],
                    [*client_prefix, *common, "-c", "-a", scoped(server, pair.client),
                     "-I", scoped(client, pair.client)], cm_listener, succeeded=succeeded)


def perftest(pair: Pair, program: str, *options: Word, timeout: float = 120) -> dict[str, float]:
    """Run a perftest program for one message size, and return its client's row of results.

    The keys are `bytes` and `iterations`; then `peak_mib_s`, `mib_s` and `mpps` for bandwidth,
    or `min_us`, `max_us` and `median_us` for latency.
    """
    def command(device: Device) -> list[Word]:
        return [program, "-F", "-d", device.name, *device.gid_option("-x"), *options]

    _, client = exchange(pair, command(pair.server), [*command(pair.client), pair.server.ip4],
                         tcp_listener, timeout)
    columns = (("peak_mib_s", "mib_s", "mpps") if program.endswith("_bw")
               else ("min_us", "max_us", "median_us"))
    for row in (line.split() for line in client.stdout.splitlines()):
        if len(row) >= 5 and row[0].isdecimal():
            return dict(zip(("bytes", "iterations", *columns), map(float, row)))
    raise CommandFailed(f"no results:\n{client!r}")
