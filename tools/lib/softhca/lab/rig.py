# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Targets for tests, and the checks that each test and each guest must pass at its end."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from softhca import Error
from softhca.lab import leaks, providers
from softhca.lab.base import BaseLab
from softhca.lab.cards import CardLab
from softhca.lab.network import Lab
from softhca.userland import Userland
from softhca.vm import console, kernel, modules, qemu
from softhca.vm.guest import Guest
from softhca.vm.target import Target, Timeout

KMEMLEAK = "/sys/kernel/debug/kmemleak"
KMEMLEAK_MINIMUM_AGE = 5

AnyLab = TypeVar("AnyLab", bound=BaseLab, covariant=True)


class Rig(Generic[AnyLab]):
    """One target, its lab, and how much of its kernel log has been checked.

    It leaves the devices alone, and so suits a real machine.
    """

    def __init__(self, target: Target, make_lab: Callable[[], AnyLab]) -> None:
        self.target = target
        self._checked = 0
        try:
            self.lab = make_lab()
            self._idle_pages = leaks.pages(self.lab.root)
        except BaseException:
            target.close()
            raise

    def new_log(self) -> list[str]:
        """The kernel's lines since the end of the previous test."""
        return self.target.kernel_log()[self._checked:]

    def take_log(self) -> list[str]:
        """The same lines, which are then the caller's to check."""
        lines = self.new_log()
        self._checked += len(lines)
        print(*lines, sep="\n", file=sys.stderr)
        return lines

    def end_test(self, keep_devices: bool = False) -> None:
        """Clean up after a test. If this raises, the rig is not fit for another."""
        try:
            self.lab.quiesce()
            if not keep_devices:
                self._clear()
            self._check_pages(keep_devices)
        except Timeout as error:
            raise Timeout(f"{error}\n{self.target.blocked_tasks()}") from None
        finally:
            self._check_log()

    def shut_down(self) -> None:
        self.target.close()

    def _clear(self) -> None:
        pass

    def _check_pages(self, keep_devices: bool) -> None:
        allowed = self._idle_pages.copy()
        allowed["pinned pages"] += self.lab.pins_lost_by_driver()
        if keep_devices:
            # A device's own QPs have rings.
            allowed["ring pages"] = sys.maxsize
        leaks.expect_no_growth(self.lab.root, leaks.pages, allowed)

    def _check_log(self) -> None:
        console.check(self.take_log())


class GuestRig(Rig[Lab]):
    """A guest, which is put back as it was booted after a test."""

    def __init__(self, machine: qemu.Machine, driver: str) -> None:
        def make_lab() -> Lab:
            lab = (CardLab if machine.cards else Lab)(guest, driver)
            if driver == "softhca":
                lab.root.run("modprobe", "softhca")
            return lab

        self._visitors = [module.name for module in machine.modules if module.name != "softhca"]
        self._has_kmemleak = machine.kernel.has("DEBUG_KMEMLEAK")
        guest = Guest(machine)
        super().__init__(guest, make_lab)

    def shut_down(self) -> None:
        """Unload the driver, look for leaks where the kernel can, and destroy the guest."""
        with self.target:
            self.end_test()
            if self.lab.driver == "softhca":
                # A leak's stack trace has names only while the module is loaded.
                self._check_leaks()
                self.lab.root.run("rmmod", "softhca")
                self._check_leaks()
            self._check_log()

    def _clear(self) -> None:
        self.lab.clear()
        if self.lab.driver == "softhca":
            self._restore_modules()

    def _restore_modules(self) -> None:
        paths = {f"/sys/module/{name}/initstate": name
                 for name in (*self._visitors, "rdma_rxe", "softhca")}
        loaded = [paths[path] for path in self.lab.root.read_files(*paths)]
        if visitors := [name for name in loaded if name != "softhca"]:
            self.lab.root.run("rmmod", *visitors)
        if "softhca" not in loaded:
            self.lab.root.run("modprobe", "softhca")

    def _check_leaks(self) -> None:
        if not self._has_kmemleak:
            return
        time.sleep(KMEMLEAK_MINIMUM_AGE)
        # kmemleak reports an object once it has seen it unchanged in two scans.
        found = self.lab.root.sh('echo scan >"$1"; echo scan >"$1"; cat "$1"', KMEMLEAK).stdout
        if found:
            raise Error(f"kmemleak found leaks:\n{found[:20000]}")


class Guests:
    """Boots the guests of one kernel. `recipes` are modules to offer besides the driver."""

    def __init__(self, kernel_name: str, driver: str, directory: Path,
                 recipes: Sequence[modules.Recipe], checked_slabs: str,
                 userland: Userland | None = None) -> None:
        providers.build_for(userland)
        self.kernel = kernel.get(kernel_name)
        self._userland = userland
        self.driver = driver
        self._directory = directory
        self._caches = "" if checked_slabs == "*" else f",{checked_slabs}"
        own = [modules.SOFTHCA] if driver == "softhca" else []
        self._modules = [modules.build(recipe, self.kernel) for recipe in (*recipes, *own)]

    def boot(self, memory_mib: int = 3072, append: str = "", **settings: Any) -> GuestRig:
        # ib_mthca needs new objects to be zeroed, and poisoned ones are not.
        flags = "FZU" if settings.get("cards") else "FZPU"
        # KASAN does the work of slub_debug.
        checks = "" if self.kernel.has("KASAN") else f"slub_debug={flags}{self._caches}"
        machine = qemu.Machine(self.kernel, self._modules, self._directory, host_writes=True,
                               memory_mib=memory_mib, append=f"{checks} {append}",
                               userland=self._userland, **settings)
        return GuestRig(machine, self.driver)


class Rigs:
    """Keeps one rig alive from test to test, and starts another when that one has failed."""

    def __init__(self, start: Callable[[], Rig[BaseLab]]) -> None:
        self._start = start
        self._rig: Rig[BaseLab] | None = None
        self._kept: dict[str, Any] = {}

    def begin_test(self, reuse_devices: bool) -> Rig[BaseLab]:
        if self._kept and not reuse_devices:
            self.end_test(keep_devices=False)
        if self._rig is None:
            self._rig = self._start()
        return self._rig

    def topology(self, name: str) -> Any:
        """Build one of the lab's topologies, unless an earlier test has left it for reuse."""
        assert self._rig
        if name not in self._kept:
            self._kept[name] = getattr(self._rig.lab, name)()
        return self._kept[name]

    def end_test(self, keep_devices: bool) -> None:
        assert self._rig
        if not keep_devices:
            self._kept.clear()
        try:
            self._rig.end_test(keep_devices)
        except BaseException:
            rig, self._rig = self._rig, None
            self._kept.clear()
            rig.target.close()
            raise

    def shut_down(self) -> None:
        if self._rig:
            self._rig.shut_down()
