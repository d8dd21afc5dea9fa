#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash disable=SC2154
# The guest's first process: assemble the root file system, then become the agent.
# Any failure ends this process, which stops the guest with the message on its console.
set -e
/bin/busybox --install -s /bin
# shellcheck source=/dev/null
. /settings

for module in /boot-modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

ninep=trans=virtio,version=9p2000.L,msize=262144
mkdir /host /changes /guest
mount -t 9p -o "$ninep,ro,cache=loose" root /host
mount -t tmpfs -o mode=755 changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /guest

for folder in $replaced; do
	mount -o bind "/guest$userland/$folder" "/guest/$folder"
done

mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t debugfs debugfs /guest/sys/kernel/debug
mount -t tracefs tracefs /guest/sys/kernel/tracing
mount -t cgroup2 cgroup2 /guest/sys/fs/cgroup
mount -t devtmpfs devtmpfs /guest/dev
mkdir /guest/dev/pts /guest/dev/shm
mount -t devpts devpts /guest/dev/pts
mount -t tmpfs shm /guest/dev/shm
mount -t tmpfs -o mode=755 run /guest/run
ln -s /proc/self/fd /guest/dev/fd
ln -s fd/0 /guest/dev/stdin
ln -s fd/1 /guest/dev/stdout
ln -s fd/2 /guest/dev/stderr

# The host's own modules and its modprobe rules belong to another kernel.
mkdir -p /guest/lib/modules /guest/etc/modprobe.d
mount -t tmpfs -o mode=755 modprobe /guest/etc/modprobe.d
mount -t tmpfs -o mode=755 modules /guest/lib/modules
modules=/guest/lib/modules/$(uname -r)
mkdir "$modules"
for path in "/host$module_index"/*; do
	ln -s "${path#/host}" "$modules"
done
cp -r /extra "$modules"

if [ "$directory" != / ]; then
	mkdir -p "/guest$directory"
	mount -t 9p -o "$ninep,$caching" directory "/guest$directory"
fi

hostname softhca-vm
rm -f /guest/etc/hosts
printf '127.0.0.1 localhost softhca-vm\n::1 localhost\n' >/guest/etc/hosts
ip link set lo up
for online in /guest/sys/devices/system/cpu/cpu*/online; do
	[ ! -e "$online" ] || echo 1 >"$online"
done
echo 7 >/guest/proc/sys/kernel/printk

exec switch_root /guest "$python" -ISB -c \
	'import sys; sys.path.append(sys.argv[1]); import softhca.vm.agent as a; a.main(sys.argv[2])' \
	"$library" "$directory"
