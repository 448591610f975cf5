# pytest runs everything: the system tests, and each googletest program in check_PROGRAMS.

TEST_ENVIRONMENT = NPROF_BUILD='$(abs_builddir)' PYTHONPATH='$(abs_srcdir)/tests' \
	PYTHONDONTWRITEBYTECODE=1
TOOL_TEST_CPPFLAGS = $(TOOL_CPPFLAGS) $(GTEST_CFLAGS)
TOOL_TEST_LIBS = $(TOOL_LIBS) $(GTEST_LIBS)

include %D%/unit/library/local.mk
include %D%/unit/read/local.mk
include %D%/unit/graph/local.mk

# make check TESTS_TO_RUN=tests/system/read PYTEST_FLAGS='-k gzip'
TESTS_TO_RUN = tests/unit tests/system
check-local: all
	cd $(srcdir) && $(TEST_ENVIRONMENT) NPROF_UNIT_TESTS='$(check_PROGRAMS)' \
		build-aux/with-headroom $(PYTHON) -m pytest -q -n auto $(PYTEST_FLAGS) $(TESTS_TO_RUN)

# In two steps, since `all` is a make of its own, and both would build the same archives.
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

# make bench BENCHMARKS='unwind report'
bench: all
	$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/bench/run.py $(BENCHMARKS)

.PHONY: bench test-programs
EXTRA_DIST += %D%/bench %D%/conftest.py %D%/support %D%/system %D%/unit/rebind \
	%D%/unit/test_googletest.py

distclean-local:
	rm -rf test-tools
