# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`make module`: compile softhca.ko without booting anything."""

import argparse
import sys

from softhca import Error
from softhca.vm import kernel, modules

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", type=kernel.buildable, default=kernel.DEFAULT)
    try:
        modules.build(modules.SOFTHCA, kernel.get(parser.parse_args().kernel))
    except Error as error:
        sys.exit(str(error))
