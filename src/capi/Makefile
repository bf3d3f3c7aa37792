# Builds libfgauth on Linux, and installs it with its header and its pkg-config file:
#
#     make && make install PREFIX=/usr/local
#
# `make install` needs no Rust, so it can be run as another user.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CARGO ?= cargo
CBINDGEN ?= cbindgen
STRIP ?= strip
CARGO_TARGET_DIR ?= ../../target/capi

# The number changes only if the header breaks, which it does not.
SONAME := libfgauth.so.1
BUILT := $(CARGO_TARGET_DIR)/$(CARGO_BUILD_TARGET)/release
VERSION := $(shell sed -n 's/^fgauth-core = { version = "=\([^"]*\)".*/\1/p' Cargo.toml)

.PHONY: all install header

all:
	$(CARGO) rustc --locked --release --lib --crate-type staticlib,cdylib \
	  --target-dir "$(CARGO_TARGET_DIR)" -- -C link-arg=-Wl,-soname,$(SONAME)

install:
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/libfgauth" LICENSE-APACHE LICENSE-MIT NOTICES
	install -m 644 fgauth.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 "$(BUILT)/libfgauth_capi.a" "$(DESTDIR)$(LIBDIR)/libfgauth.a"
	install -s --strip-program=$(STRIP) "$(BUILT)/libfgauth_capi.so" "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libfgauth.so"
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
	  fgauth.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/fgauth.pc"

header:
	$(CBINDGEN) --quiet --output fgauth.h
