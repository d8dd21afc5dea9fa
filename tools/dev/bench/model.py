# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a benchmark is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from softhca.lab.device import Device, Pair
from softhca.lab.shell import Word
from softhca.vm import provider

MIB = 1 << 20
JUMBO = 9000

# softhca with its own provider, and with stock librxe. The others are their peers.
OURS = ("softhca", "stock")
# "roce" is softhca's RoCE port, as the peer of its InfiniBand port.
# "card" is any adapter that the user names, and a guest has none.
CONTENDERS = (*OURS, "rxe", "siw", "tcp", "roce", "card")


class Kind(Enum):
    TWO_DEVICES = auto()
    ONE_DEVICE = auto()
    INFINIBAND = auto()
    CARDS = auto()
    IPOIB = auto()
    IPOIB_CONNECTED = auto()
    SUBNET_OF_TWO = auto()
    SUBNET_OF_32 = auto()
    NONE = auto()


@dataclass(frozen=True)
class Link:
    """What joins the two ends. Without an `mtu` any will do, and a guest takes JUMBO."""

    kind: Kind = Kind.TWO_DEVICES
    mtu: int | None = None
    lossy: bool = False


class Needs(Enum):
    """The least that a case asks of the place where it runs."""

    TWO_HOSTS = auto()
    ONE_HOST = auto()
    GUEST = auto()


@dataclass(frozen=True)
class Turn:
    """One run of one contender: `count` operations, which should take about `seconds`."""

    site: "Site"
    link: Link
    contender: str
    count: int
    seconds: float

    @property
    def pair(self) -> Pair:
        return self.site.pair(self.contender, self.link)

    def command(self, device: Device, *argv: Word) -> list[Word]:
        """A verbs program for one end, with the contender's provider.

        librxe is named, because then it comes before a provider of ours that is installed.
        """
        first = self.site.provider(device) if self.contender == "softhca" else "rxe"
        return ["env", f"RDMAV_DRIVERS={first}", *argv]

    @property
    def timeout(self) -> float:
        return 30 + 20 * self.seconds


@dataclass(frozen=True)
class Run:
    """`seconds` is how long the turn's count took, if the tool goes by it."""

    figures: Mapping[str, float]
    seconds: float | None = None
    payload_bytes: int = 0


@dataclass(frozen=True)
class Target:
    """An advantage over the best of `peers`; or, without peers, a bound on the figure itself.

    A factor of 1 with `strict` means "ahead of".
    """

    value: float
    peers: tuple[str, ...] = ()
    strict: bool = False
    subjects: tuple[str, ...] = OURS
    on_kernel: Callable[[str], bool] = lambda release: True


@dataclass(frozen=True)
class Figure:
    key: str
    unit: str
    more_is_better: bool = True
    label: str = ""
    targets: tuple[Target, ...] = ()


Tool = Callable[[Turn], Run]


@dataclass(frozen=True)
class Case:
    """`pace` is a guess at the operations a second, for each contender's first run.

    A run lasts `length` times --seconds. `tcp` is the tool of the contender of that name.
    `capability` is what Device.require() must find in a named device.
    """

    name: str
    tool: Tool
    figures: tuple[Figure, ...]
    contenders: tuple[str, ...]
    link: Link = Link()
    pace: float = 1000
    length: float = 1
    needs: Needs = Needs.TWO_HOSTS
    tcp: Tool | None = None
    size: int = 0
    capability: str = ""


def checkout_provider() -> str:
    """Build our provider, and return what libibverbs calls it."""
    (name,) = provider.environment(provider.build()).values()
    return name


class Site(ABC):
    """Where the contenders are: in a guest, or on devices that the user names."""

    machine: str
    kernel: str

    @abstractmethod
    def offers(self, case: Case, contender: str) -> bool:
        """Whether the contender can run the case here."""

    @abstractmethod
    def pair(self, contender: str, link: Link) -> Pair:
        """The contender's two ends."""

    @abstractmethod
    def provider(self, device: Device) -> str:
        """What libibverbs calls our provider, on the device's host."""

    @abstractmethod
    def recover(self) -> None:
        """Get ready for the next run after one that failed."""

    @abstractmethod
    def close(self) -> None:
        """End all that was started."""

    def check_clock(self) -> None:
        """Raise if the clock that the tools go by has been wrong."""

    def run(self, tool: Tool, turn: Turn) -> Run:
        return tool(turn)
