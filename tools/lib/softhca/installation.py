# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What an installation has and a checkout lacks.

`make install` copies the sources in the checkout's own layout, so CHECKOUT is then that copy. It
adds a folder of links to the programs and libraries that it has built.
"""

from pathlib import Path

from softhca.vm.modules import CHECKOUT

LINKS = "installed"


def find(name: str) -> Path | None:
    """The file of that name that was built and installed with these sources, if there is one."""
    link = CHECKOUT / LINKS / name
    return link.resolve() if link.exists() else None
