# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running programs on the host, and telling the user about it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from softhca import Error


def progress(message: str) -> None:
    print(f"softhca: {message}", file=sys.stderr, flush=True)


def search_path() -> str:
    """The caller's PATH and the sbin directories, which Debian leaves out for ordinary users."""
    return os.environ.get("PATH", os.defpath) + ":/usr/local/sbin:/usr/sbin:/sbin"


def require(program: str, package: str) -> str:
    """Return the path of a program, or say which package has it."""
    path = shutil.which(program, path=search_path())
    if path is None:
        raise Error(f"{program} is missing: install the package {package}")
    return path


def environment() -> dict[str, str]:
    """The caller's environment, without the settings of a make that may have started us."""
    hidden = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    return {**kept, "PATH": search_path()}


def run(*argv: str | Path, cwd: Path | None = None, stdin: str = "", warnings: bool = True) -> str:
    """Run a program and return what it printed, which a failure carries too.

    Without `warnings`, only a failure has its standard error.
    """
    words = [str(word) for word in argv]
    # Kbuild drops LC_ALL, and its Perl scripts would then warn of a locale that is not there.
    variables = {name: value for name, value in environment().items()
                 if not name.startswith(("LANG", "LC_"))}
    try:
        result = subprocess.run(
            words, cwd=cwd, env={**variables, "LC_ALL": "C"}, input=stdin,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT if warnings else subprocess.PIPE,
            errors="surrogateescape")
    except OSError as error:
        raise Error(f"cannot run {words[0]}: {error.strerror}") from error
    if result.returncode:
        printed = result.stdout + (result.stderr or "")
        raise Error(f"{shlex.join(words)} failed:\n{printed.rstrip()}")
    return result.stdout


def make(directory: Path, *arguments: str) -> str:
    """Run make quietly on every available core."""
    jobs = len(os.sched_getaffinity(0))
    return run(require("make", "make"), "-s", f"-j{jobs}", "-C", directory, *arguments)
