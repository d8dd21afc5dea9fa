# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The record of a set-up, which is written before anything is made, and its undoing."""

from softhca import Error
from softhca.lab.shell import Shell
from softhca.setup.plan import RECORDS, Part, Plan, directory, mark

_TAKEN = 3

# The shell's noclobber makes the choice of a network atomic.
_CLAIM = f"""
[ ! -d "$2" ] || exit {_TAKEN}
[ -d "$1" ] || mkdir -p "$1"
mkdir "$2"
set -C
network=0
until {{ echo "$2" >"$1/$network.network"; }} 2>/dev/null; do
    network=$((network + 1))
    [ $network -lt 256 ] || {{ rmdir "$2"; echo "there are 256 set-ups already" >&2; exit 1; }}
done
printf %s "$3" >"$2/parts"
echo $network
"""

_STOP_OPENSM = """
for path in $(grep -lszxF "$1/opensm.conf" /proc/[0-9]*/cmdline || :); do
    process=${path%/cmdline}
    if read -r program <"$process/comm" && [ "$program" = opensm ]; then
        kill -KILL "${process#/proc/}"
    fi
done
"""

# The device would go with its netdev too, but only after `ip` has returned.
_REMOVE_NETDEV = """
for path in /sys/class/infiniband/*/softhca/netdev; do
    if [ -e "$path" ] && read -r netdev <"$path" && [ "$netdev" = "$1" ]; then
        device=${path%/softhca/netdev}
        rdma link delete "${device##*/}"
    fi
done
[ ! -e "/sys/class/net/$1" ] || exec ip link delete "$1"
"""

_RELEASE = """
for path in "$1"/*.network; do
    if [ -e "$path" ] && read -r owner <"$path" && [ "$owner" = "$2" ]; then rm "$path"; fi
done
rm -r "$2"
exec rmdir --ignore-fail-on-non-empty "$1"
"""

_LIST = 'for path in "$1"/*/; do [ ! -d "$path" ] || { path=${path%/}; echo "${path##*/}"; }; done'
_EXISTING = 'for path; do [ ! -e "$path" ] || echo "$path"; done'


def claim(root: Shell, plan: Plan) -> int:
    """Record a set-up whose names are all free, and return the number of its IP network."""
    places = [f"/sys/class/infiniband/{device}" for device in plan.devices]
    places += [_place(part) for part in plan.parts]
    used = _existing(root, [directory(plan.name), *places])
    if used and used[0] != directory(plan.name):
        raise Error(f"{used[0]} exists already; `--name` chooses other names")
    record = "".join(f"{part.netdev} {part.namespace or ''}\n" for part in plan.parts)
    job = root.sh(_CLAIM, RECORDS, directory(plan.name), record, check=False)
    if job.status == _TAKEN:
        raise Error(f"the set-up {plan.name!r} exists already: `softhca down {plan.name}` "
                    "removes it, and `--name` makes another")
    if job.status:
        raise Error(job.stderr.strip())
    return int(job.stdout)


def finish(root: Shell, name: str) -> None:
    """From here on, a part without the mark is somebody else's that has the same name."""
    root.write(f"{directory(name)}/marked", "")


def names(root: Shell) -> list[str]:
    return root.sh(_LIST, RECORDS).stdout.split()


def remove(root: Shell, name: str) -> None:
    """Remove what is left of a set-up, finished or not."""
    record, marked = f"{directory(name)}/parts", f"{directory(name)}/marked"
    files = root.read_files(record, marked)
    parts = [Part(*line.split()) for line in files.get(record, "").splitlines()]
    existing = _existing(root, [_place(part) for part in parts])
    root.sh(_STOP_OPENSM, directory(name))
    for part in parts:
        if _place(part) not in existing:
            continue
        shell = root.inside(part.namespace) if part.namespace else root
        alias = f"/sys/class/net/{'lo' if part.namespace else part.netdev}/ifalias"
        if marked in files and shell.read(alias) != mark(name):
            continue
        shell.sh(_REMOVE_NETDEV, part.netdev)
        if part.namespace:
            root.run("ip", "netns", "delete", part.namespace)
    root.sh(_RELEASE, RECORDS, directory(name))


def _place(part: Part) -> str:
    return f"/run/netns/{part.namespace}" if part.namespace else f"/sys/class/net/{part.netdev}"


def _existing(root: Shell, paths: list[str]) -> list[str]:
    return root.sh(_EXISTING, *paths).stdout.split()
