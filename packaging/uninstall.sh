#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Undo the `make install` that put this script here, as the manifest beside it says.
set -eu
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

fail() {
	printf 'softhca: %s\n' "$1" >&2
	exit 1
}

[ $# -eq 0 ] || fail "uninstall takes no arguments"
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
manifest=$(cat "$here/manifest")
home=$(printf '%s\n' "$manifest" | sed -n 's/^home //p')
# What is left is the DESTDIR, so a staged copy of this script touches only its stage.
root=${here%"$home"}
[ "$root" != "$here" ] || fail "this was installed as $home/uninstall; run it by that name"
[ -w "$here" ] || fail "uninstalling needs root"
cd /

printf '%s\n' "$manifest" | while IFS= read -r line; do
	subject=${line#* }
	case ${line%% *} in
	module)
		if [ -z "$root" ] && [ -n "$(dkms status "$subject" </dev/null)" ]; then
			dkms remove "$subject" --all </dev/null
		fi
		;;
	provider)
		# An installation that was cut short may not have got as far as this script.
		[ ! -x "$here/provider/register.sh" ] ||
			"$here/provider/register.sh" remove "$root$subject"
		;;
	file) rm -f -- "$root$subject" ;;
	tree | home) rm -rf -- "$root$subject" ;;
	folder) [ ! -d "$root$subject" ] || rmdir --ignore-fail-on-non-empty -- "$root$subject" ;;
	esac
done

if [ -z "$root" ] && [ -d /sys/module/softhca ]; then
	echo "softhca: the module that is loaded stays so, with its devices, until: rmmod softhca" >&2
fi
