# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs in a guest: rdma-core's test suite, with each outcome written as JSON.

usage: rdma_core_runner.py DIRECTORY RESULTS [the suite's own options]
"""

import gc
import importlib
import json
import os
import sys
import unittest
from pathlib import Path


class Outcomes(unittest.TextTestResult):
    started = []

    def startTest(self, test):
        super().startTest(test)
        self.started.append(test.id())

    def by_name(self):
        outcomes = {name: ("passed", "") for name in self.started}
        for outcome, entries in (("skipped", self.skipped),
                                 ("failed", self.failures + self.errors)):
            for test, detail in entries:
                outcomes[getattr(test, "test_case", test).id()] = outcome, detail
        return outcomes


def main():
    # Collecting a cycle, pyverbs may close a context before its CQs, and then use freed memory.
    # The interpreter's own exit collects too.
    gc.disable()
    directory, results = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
    sys.path[:1] = [str(directory), str(directory / "tests")]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))
    runner = unittest.TextTestRunner(resultclass=Outcomes, verbosity=2)
    results.write_text(json.dumps(runner.run(suite).by_name()))
    os._exit(0)


if __name__ == "__main__":
    main()
