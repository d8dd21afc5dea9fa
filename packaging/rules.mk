# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# docs/install.md describes these targets. Paths reach the scripts in the environment, as text.
PREFIX ?= /usr/local
DEB_PACKAGES := python3 gcc libc6-dev dpkg-dev debhelper dh-dkms dh-python pkgconf \
	libibverbs-dev libibumad-dev
PACKAGING_SCRIPTS := $(wildcard packaging/*.sh packaging/*.bash packaging/debian/*.p*)

.PHONY: install uninstall deb

install uninstall: export PREFIX := $(PREFIX)

install: ## Install the module through DKMS, the provider and the command; takes DESTDIR and PREFIX
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"softhca: Python 3.11 or later is needed; name one with PYTHON=")'
	@PYTHONPATH=tools/lib $(PYTHON) -B packaging/install.py

uninstall: ## Remove all that install made
	@script="$$DESTDIR$$PREFIX/share/softhca/uninstall"; \
	if [ -e "$$script" ]; then "$$script"; \
	else echo "softhca: make install has put nothing in $$DESTDIR$$PREFIX" >&2; fi

deb: ## Build Debian packages in build/deb
	@tools/install-packages $(DEB_PACKAGES)
	@packaging/deb.sh "$$(tools/softhca --version | cut -d ' ' -f 2)" build/deb
