# libtool splits a folder's name at its spaces, so it only links, for a made-up folder, and these
# rules install. That also leaves out the .la files, which nothing needs.

$(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES): private override libdir = /usr/lib
LIBTOOL_RULES = $(foreach step,install uninstall,$(step)-libLTLIBRARIES $(step)-pkglibLTLIBRARIES)
LIBTOOL_RULES += install-binPROGRAMS
$(LIBTOOL_RULES): private LIBTOOL = :

# $(call each_library,COMMAND) runs it with the file and its links as arguments, and $to set.
each_library = for la in $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES); do \
		eval "$$(grep '^library_names=' $$la)"; set -- $$library_names; \
		case $$1 in *.so) to="$(DESTDIR)$(pkglibdir)"; set -- $$1 ;; *) to="$(DESTDIR)$(libdir)" ;; esac; \
		$(1) || exit; \
	done

# The loader finds a new library only through its cache, and only in the folders that it knows.
install-exec-hook:
	$(if $(bin_PROGRAMS),$(INSTALL_PROGRAM) $(bin_PROGRAMS) "$(DESTDIR)$(bindir)")
	$(call each_library,file=$$1; shift; $(INSTALL_PROGRAM) .libs/$$file "$$to/$$file" && \
		for link; do ln -sf $$file "$$to/$$link" || exit; done)
	@PATH="$$PATH:/sbin"; if [ -n "$(DESTDIR)" ]; then :; \
	elif ldconfig -vNX 2>/dev/null | cut -d : -f 1 | grep -qxF "$(libdir)"; then \
		ldconfig || echo "Run ldconfig as root, so that programs find libnprof.so."; \
	else echo "For programs to find libnprof.so, add $(libdir) to LD_LIBRARY_PATH."; fi

uninstall-hook: $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES)
	$(call each_library,for name; do rm -f "$$to/$$name"; done)
