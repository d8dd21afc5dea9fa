# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Name what keeps softhca from working here, and each remedy."""

import argparse
from collections.abc import Callable, Iterator

from softhca import Error
from softhca.doctor import CannotCheck, access, kernel, ports
from softhca.problem import Problem

_CHECKS: dict[str, Callable[[], Iterator[Problem]]] = {
    "RDMA core": kernel.core,
    "module": kernel.module,
    "module signature": kernel.signature,
    "provider": access.library,
    "locked memory": access.locked_memory,
    "device files": access.nodes,
    "ports": ports.states,
    "firewall": ports.firewall,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = ("It changes nothing. Run it as the user, and in the namespace, of the "
                     "programs that fail. The exit status is 1 if there is a problem.")


def run(options: argparse.Namespace) -> int:
    problems = 0
    for subject, check in _CHECKS.items():
        before = problems
        try:
            for problem in check():
                problems += 1
                print(f"PROBLEM      {subject}: {problem.cause}\n  remedy     {problem.remedy}")
        except (CannotCheck, Error) as reason:
            print(f"not checked  {subject}: {reason}")
        else:
            if problems == before:
                print(f"ok           {subject}")
    return 1 if problems else 0
