#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Make libibverbs load the provider, and do so before librxe; or undo that.
#
# A device goes to the first provider that accepts it, and librxe accepts ours. libibverbs reads its
# configuration files in no set order, but keeps the lines of one file together. So wherever a file
# names rxe, it gets our name on either side. Naming a provider again loads nothing more.
set -eu

ours='driver softhca'
rxe='^[[:blank:]]*driver[[:blank:]]\{1,\}rxe\([[:blank:]]\|$\)'

case $#:${1-} in
2:add | 2:remove) ;;
*)
	echo "usage: $0 add|remove DIRECTORY" >&2
	exit 2
	;;
esac

for file in "$2"/* "$2"/.[!.]*; do
	if [ ! -f "$file" ] || ! grep -q -e "$rxe" -- "$file"; then
		continue
	elif [ "$1" = add ]; then
		sed -i --follow-symlinks -e "/^$ours\$/d" -e "/$rxe/s/.*/$ours\\n&\\n$ours/" -- "$file"
	else
		sed -i --follow-symlinks -e "/^$ours\$/d" -- "$file"
	fi
done

if [ "$1" = add ]; then
	umask 022
	mkdir -p -- "$2"
	echo "$ours" >"$2/softhca.driver"
else
	rm -f -- "$2/softhca.driver"
fi
