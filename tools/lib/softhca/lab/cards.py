# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A lab whose InfiniBand ports are InfiniHost models, driven by the kernel's ib_mthca."""

import re
from dataclasses import dataclass

from softhca import card_faults
from softhca.lab import Unsupported
from softhca.lab.device import Device, Netdev, Pair
from softhca.lab.network import Lab
from softhca.lab.shell import Word
from softhca.lab.subnet import Port, wait_for_state
from softhca.vm.guest import Guest

DRIVER = "/sys/bus/pci/drivers/ib_mthca"

_WRITE_BYTE = r'printf "\\$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none'
_READ_REMAPPED = """
for vendor in /sys/bus/pci/devices/*/vendor; do
    read -r id <"$vendor"
    [ "$id" != 0x15b3 ] || od -An -tu4 -j0xf4 -N4 "${vendor%/*}/config"
done
"""


@dataclass(frozen=True, kw_only=True)
class Card(Port):
    pci_address: str

    def set_faults(self, *names: str) -> None:
        """Exactly these of card_faults.DESCRIPTIONS are on afterwards."""
        self._root.sh(_WRITE_BYTE, f"/sys/bus/pci/devices/{self.pci_address}/config",
                      card_faults.OFFSET, f"{card_faults.encode(names):o}")

    def link(self) -> dict[str, str]:
        """Where it is plugged in, as the switch tells."""
        text = self.tool("smpquery", "-D", "nodeinfo", "0,1").stdout
        node = dict(re.findall(r"^(\w+):\.+(.*)$", text, re.MULTILINE))
        return {"switch_port": node["LocalPort"], "switch_guid": node["Guid"]}

    def counters(self) -> dict[str, int]:
        """The driver has no statistics, so these come from the performance agent."""
        def read(name: str) -> int:
            return int(self._root.read(f"{self.port}/counters/port_{name}"))

        return {"rx_packets": read("rcv_packets"), "rx_bytes": 4 * read("rcv_data"),
                "tx_packets": read("xmit_packets"), "tx_bytes": 4 * read("xmit_data")}


class CardLab(Lab):
    """The lab of a guest with `cards`. Unloading the driver resets them after a test."""

    sees_packets = False

    def __init__(self, guest: Guest, driver: str = "softhca") -> None:
        super().__init__(guest, driver)
        self.models = guest.machine.cards
        self._cards: list[Card] = []

    def cards(self, *parameters: Word) -> list[Card]:
        """Load the driver. Each card gets a namespace and a netdev, for programs' own sockets."""
        self.root.sh('modprobe ib_umad; exec modprobe ib_mthca "$@"', *parameters)
        found = self.root.sh(f"cd {DRIVER}; echo */infiniband/*").stdout.split()
        netdevs = self.segment([self.namespace() for _ in self.models])
        self._cards = [Card(path.split("/")[2], "mthca", netdev, pci_address=path.split("/")[0])
                       for path, netdev in zip(found, netdevs, strict=True)]
        self._idle_resources.update(self.resources())
        return self._cards

    def software_port(self) -> Port:
        """A softhca-ib port on the cards' Ethernet. Its netdev has only a link-local address."""
        self.root.sh("modprobe virtio_net; exec ip link set eth0 up")
        return self.ib_ports([Netdev(self.root, "eth0", subnet=0, host=0)])[0]

    def switched_ports(self, count: int, mtu: int = 1500) -> list[Port]:
        """Any further cards are in the subnet too."""
        if count > len(self.models):
            raise Unsupported(f"the guest has only {len(self.models)} cards")
        cards = self.cards()
        wait_for_state(cards, "INIT")
        return list(cards[:count])

    def single(self, mtu: int = 1500, driver: str | None = None) -> Device:
        return super().single(mtu, driver) if driver else self.subnet(1).ports[0]

    def pair(self, mtu: int = 1500) -> Pair:
        return self.subnet(2).pair

    def pins_lost_by_driver(self) -> int:
        """ib_mthca loses one each time that it maps a page of doorbell records anew."""
        return sum(map(int, self.root.sh(_READ_REMAPPED).stdout.split()))

    def clear(self) -> None:
        for card in self._cards:
            card.set_faults()
        self._cards = []
        self._stop_daemons()
        self.root.sh("[ ! -d /sys/module/ib_mthca ] || exec rmmod ib_mthca")
        super().clear()
