# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running commands on another host, which needs nothing of this checkout."""

import shlex
from pathlib import Path

from softhca.lab.shell import Job, Shell, Word
from softhca.vm.target import Target

# sshd lets a command live on when its client is killed. This kills it when its input ends.
_SUPERVISE = """
export LC_ALL=C.UTF-8 PATH="$PATH:/usr/sbin:/sbin"
exec 3<&0
"$@" </dev/null &
command=$!
{ read -r _ <&3; kill -KILL "$command"; } >/dev/null 2>&1 &
watcher=$!
wait "$command"
status=$?
kill "$watcher" 2>/dev/null
exit "$status"
"""

_READ_FILES = r"""
for path; do
    ! text=$(cat -- "$path" 2>/dev/null) || printf '%s\0%s\n\0' "$path" "$text"
done
"""


class RemoteShell(Shell):
    """Its commands have no input. They share one connection, whose socket is in `directory`."""

    def __init__(self, local: Target, destination: str, directory: Path) -> None:
        super().__init__(local)
        self._ssh = ("ssh", "-T", "-o", "BatchMode=yes", "-o", "ControlMaster=auto",
                     "-o", "ControlPersist=10", "-S", directory / "ssh", "--", destination)

    def start(self, *argv: Word, stdin: bytes | None = b"") -> Job:
        assert not stdin
        command = shlex.join(["sh", "-c", _SUPERVISE, "sh", *map(str, argv)])
        return super().start(*self._ssh, command, stdin=None)

    def read_files(self, *paths: str) -> dict[str, str]:
        fields = self.sh(_READ_FILES, *paths).stdout.split("\0")
        return dict(zip(fields[::2], fields[1::2]))
