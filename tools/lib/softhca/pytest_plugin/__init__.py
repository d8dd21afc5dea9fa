# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The pytest plugin, which docs/pytest.md describes. Every module here is a part of it."""

import pkgutil

pytest_plugins = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
