# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every case, by group. Cases on one link stand together, since making a link takes seconds."""

from dataclasses import replace

from bench import clients, infiniband, own, streams
from bench.model import JUMBO, OURS, Case, Figure, Kind, Link, Needs, Target

KIB = 1024
LARGE = 64 * KIB
SMALL = 64
OPERATIONS = ("write", "read", "send")
SIZES = (SMALL, 512, 4 * KIB, 32 * KIB, 256 * KIB, 1024 * KIB)

WITH_RXE = (*OURS, "rxe")
# perftest runs on any adapter.
WITH_CARD = (*WITH_RXE, "card")
WITH_SIW = (*WITH_CARD, "siw")

BANDWIDTH = Figure("bandwidth", "MiB/s")
RATE = Figure("rate", "k/s")
LATENCY = Figure("median", "us", more_is_better=False)
TIME = Figure("time", "ms", more_is_better=False)

THRICE_RXE = Target(3, ("rxe",))
ABOVE_TCP = Target(1, ("tcp",), strict=True)


def size_name(size: int) -> str:
    return f"{size // KIB} KiB" if size % KIB == 0 else f"{size} B"


def _aim(figure: Figure, *targets: Target) -> tuple[Figure]:
    return (replace(figure, targets=targets),)


def _pace(size: int) -> float:
    """Messages a second, of a middling contender under emulation."""
    return 1 / (40e-6 + size / 100e6)


def _large(operation: str, where: str, link: Link, contenders: tuple[str, ...],
           *targets: Target) -> Case:
    return Case(f"{operation.upper()} 64 KiB, {where}", streams.bandwidth(operation, LARGE),
                _aim(BANDWIDTH, *targets), contenders, link, _pace(LARGE) / (1 + link.lossy),
                tcp=streams.tcp(LARGE))


def _rxe_uses_tasklets(release: str) -> bool:
    return release.startswith("6.1.")


def _small_latency(operation: str, *targets: Target) -> Case:
    figures = (replace(LATENCY, label="median", targets=targets),
               replace(LATENCY, key="p99", label="99%", targets=targets))
    return Case(f"{operation.upper()} 64 B latency", streams.latency(operation, SMALL), figures,
                WITH_SIW if targets else WITH_CARD, pace=5000)


_LATENCY_TARGETS = (
    Target(2, ("rxe",), on_kernel=lambda release: not _rxe_uses_tasklets(release)),
    Target(1, ("rxe",), strict=True, on_kernel=_rxe_uses_tasklets))

_CORE = (
    *(_large(each, "MTU 9000", Link(mtu=JUMBO), (*WITH_SIW, "tcp"), THRICE_RXE, ABOVE_TCP)
      for each in OPERATIONS),
    Case("WRITE 64 B rate", streams.bandwidth("write", SMALL),
         _aim(RATE, Target(4, ("rxe", "siw"), subjects=("softhca",)),
              Target(2, ("rxe", "siw"), subjects=("stock",))), WITH_SIW, pace=_pace(SMALL)),
    *(_small_latency(each, *_LATENCY_TARGETS) for each in ("send", "read")),
    *(_large(each, "one device", Link(Kind.ONE_DEVICE), (*OURS, "siw", "card"),
             Target(4, ("siw",))) for each in OPERATIONS),
    Case("idle with 1000 QPs", own.verbs("idle"),
         (Figure("cpu", "% CPU", False, "added time", (Target(0.1),)),
          Figure("interrupts", "1/s", False, "added interrupts", (Target(10),))),
         ("softhca",), length=3, needs=Needs.ONE_HOST),
    *(_large(each, "MTU 1500", Link(mtu=1500), WITH_CARD, THRICE_RXE) for each in OPERATIONS),
    *(_large(each, f"MTU {mtu}, 1% loss", Link(mtu=mtu, lossy=True), WITH_RXE, THRICE_RXE)
      for mtu in (JUMBO, 1500) for each in OPERATIONS),
    Case("engine alone", own.engine,
         tuple(Figure(side, "GiB/s", label=side, targets=(Target(3),))
               for side in ("sender", "receiver")), ("softhca",), Link(Kind.NONE)),
)

_INFINIBAND = (
    _large("write", "InfiniBand", Link(Kind.INFINIBAND), ("softhca", "roce")),
    replace(_large("write", "two InfiniHost models", Link(Kind.CARDS), ("softhca", "rxe"),
                   Target(5, ("rxe",))), needs=Needs.GUEST),
    Case("sweep of 32 ports", infiniband.sweep, (TIME,), ("softhca",), Link(Kind.SUBNET_OF_32)),
    Case("RMPP 1 MiB", infiniband.rmpp_transfer, (TIME,), ("softhca",),
         Link(Kind.SUBNET_OF_TWO, mtu=1500)),
)

_STORAGE = (replace(BANDWIDTH, key="write", label="write 1 MiB"),
            replace(BANDWIDTH, key="read", label="read 1 MiB"),
            Figure("small", "1/s", label="read 4 KiB"))

_FEATURES = (Figure("odp", "ratio", label="on-demand", targets=(Target(0.8),)),
             Figure("dm", "ratio", label="device memory"),
             Figure("timestamps", "ratio", label="timestamps"),
             Figure("dmabuf", "ratio", label="dma-buf (not on 6.1)"))

_AGAINST_RXE = (
    Case("UD SEND 1 KiB", streams.unreliable_bandwidth("UD", KIB), (RATE,), WITH_CARD),
    Case("UC SEND 64 KiB", streams.unreliable_bandwidth("UC", LARGE), (BANDWIDTH,), WITH_CARD),
    Case("UD SEND 64 B latency", streams.latency("send", SMALL, "-c", "UD"), (LATENCY,), WITH_CARD,
         pace=5000),
    _small_latency("write"),
    Case("atomic rate", streams.bandwidth("atomic", 8), (RATE,), WITH_CARD, pace=_pace(8),
         capability="atomics"),
    Case("SRQ SEND 4 KiB", streams.bandwidth("send", 4 * KIB, "--use-srq"), (RATE,), WITH_CARD,
         pace=_pace(4 * KIB), capability="srq"),
    Case("SEND 64 B latency with events", streams.latency("send", SMALL, "--events"), (LATENCY,),
         WITH_CARD, pace=2000),
    Case("WRITE 4 KiB over many QPs", own.verbs("spread"),
         tuple(replace(BANDWIDTH, key=f"qps{qps}", label=str(qps)) for qps in (1, 32, 1000)),
         WITH_RXE, length=2, needs=Needs.ONE_HOST),
    *(Case(f"WRITE {size} B", streams.bandwidth("write", size), (BANDWIDTH,), WITH_CARD,
           pace=_pace(size)) for size in (4097, 100003)),
    Case("SEND of 32 entries", own.verbs("scatter"), (BANDWIDTH,), WITH_RXE, needs=Needs.ONE_HOST),
    Case("MR registration", own.verbs("registration"),
         (Figure("page", "k/s", label="4 KiB"), Figure("large", "k/s", label="1 MiB")), WITH_RXE,
         needs=Needs.ONE_HOST),
    Case("connections", clients.connections, (Figure("connections", "1/s"),), WITH_RXE, pace=100),
    Case("MPI", clients.mpi,
         (Figure("time", "us", False, "64 B latency"), replace(BANDWIDTH, label="64 KiB")),
         WITH_RXE, pace=40, needs=Needs.GUEST),
    # The kernel's own clients use no provider.
    *(Case(name, tool, _STORAGE, ("softhca", "rxe"), pace=30, length=2, needs=Needs.GUEST)
      for name, tool in (("NVMe-oF", clients.nvme), ("NFS", clients.nfs))),
)

_WIDE = (
    *(replace(case, figures=tuple(replace(figure, targets=(Target(1, ("rxe",)),))
                                  for figure in case.figures)) for case in _AGAINST_RXE),
    Case("XRC WRITE 64 KiB", streams.bandwidth("write", LARGE, "-c", "XRC"), (BANDWIDTH,),
         ("softhca",), pace=_pace(LARGE)),
    *(Case(f"WRITE 64 KiB against pinned memory, {where}", own.verbs("features"), _FEATURES,
           ("softhca",), link, length=4, needs=Needs.ONE_HOST)
      for where, link in (("veth", Link()), ("one device", Link(Kind.ONE_DEVICE)))),
    *(Case(f"TCP on IPoIB, {mode}", streams.tcp(LARGE), (BANDWIDTH,), ("softhca", "tcp"),
           Link(kind), _pace(LARGE) / 2)
      for mode, kind in (("datagram", Kind.IPOIB), ("connected", Kind.IPOIB_CONNECTED))),
)

_CHARTED = ("softhca", "rxe", "siw", "card")

_SIZES = (
    *(Case(f"WRITE bandwidth at {size_name(size)}", streams.bandwidth("write", size), (BANDWIDTH,),
           _CHARTED, pace=_pace(size), length=0.5, size=size) for size in SIZES),
    *(Case(f"SEND latency at {size_name(size)}", streams.latency("send", size), (LATENCY,),
           _CHARTED, pace=_pace(size) / 4, length=0.25, size=size) for size in SIZES),
)

GROUPS = {"core": _CORE, "infiniband": _INFINIBAND, "wide": _WIDE, "sizes": _SIZES}
