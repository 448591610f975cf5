# One non-recursive build. Each folder's local.mk adds to these variables.

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)
AM_CXXFLAGS = -std=gnu++17 $(WARNING_CFLAGS)
ARFLAGS = cr
AM_LIBTOOLFLAGS = --quiet

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md bootstrap build-aux/aarch64-sysroot build-aux/abi build-aux/abi.suppressions \
	build-aux/install-packages build-aux/packages build-aux/dist build-aux/with-headroom \
	pyproject.toml
EXTRA_PROGRAMS =
check_PROGRAMS =

include src/local.mk
include cmake/local.mk
include doc/man/local.mk

if EVERYTHING
include tools/nprof/local.mk
include tools/python/local.mk
include build-aux/embed.mk
include doc/examples/local.mk
include tests/local.mk
include tests/soak/local.mk
include tests/packaging/local.mk

print-lint-flags: $(BUILT_SOURCES)
	@echo $(DEFS) -I. -I$(srcdir)/tests $(TOOL_TEST_CPPFLAGS) $(UNWIND_CFLAGS) $(LINT_CPPFLAGS)

.PHONY: print-lint-flags
endif

# Whole folders are distributed, and running Python in them leaves caches.
dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
