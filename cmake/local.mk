# For find_package(nprof). Paths are relative to the installed file, so that a prefix can move.

cmakedir = $(libdir)/cmake/nprof
cmake_DATA = %D%/nprof-config.cmake %D%/nprof-config-version.cmake
CLEANFILES += $(cmake_DATA)
EXTRA_DIST += %D%/nprof-config.cmake.in %D%/nprof-config-version.cmake.in

%.cmake: %.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|%VERSION%|$(VERSION)|' \
		-e "s|%INCLUDEDIR%|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" $< >$@
