#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# usage: deb.sh VERSION DIRECTORY, from the top of the checkout
# Build the Debian packages in a copy of the sources, whose changelog is written here.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
source=$scratch/softhca-$1
mkdir -p "$source/build"
cp -R Kbuild LICENSE LICENSES Makefile README.md docs kmod netdev packaging provider rdma_sim \
	tools packaging/debian "$source"

if make provider; then
	profiles=
	cp -RL build/rdma-core-headers "$source/build"
else
	profiles=pkg.softhca.noprovider
fi

cat >"$source/debian/changelog" <<END
softhca ($1) unstable; urgency=medium

  * Build of version $1.

 -- The softhca project <>  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
# The compiler comes from a shorter list of packages than build-essential.
(cd "$source" && MAKEFLAGS='' DEB_BUILD_PROFILES=$profiles \
	dpkg-buildpackage --build=binary --no-sign --no-pre-clean --ignore-builtin-builddeps)

mkdir -p "$2"
rm -f "$2"/softhca*.deb
cp "$scratch"/*.deb "$2"
ls "$2"/*.deb
[ -z "$profiles" ] || echo "softhca: the provider cannot be built, and has no package" >&2
