# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The subcommands of `softhca`: each module here is one, and has its name.

The first line of its docstring is its summary in `softhca --help`. It defines

    add_arguments(parser: argparse.ArgumentParser) -> None
    run(options: argparse.Namespace) -> int

and `run` returns the exit status or raises softhca.Error. Only the module that is run is imported.
"""
