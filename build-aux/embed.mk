# Embeds ordinary files, from the source tree or the build tree, in a program. In a local.mk:
#
#     EXTRA_DIST += %D%/page.js
#     BUILT_SOURCES += %D%/page.js.inc
#     CLEANFILES += %D%/page.js.inc
#
# and in C, where the array is then a string:
#
#     static const char page_script[] = {
#     #include "web/page.js.inc"
#     };

%.inc: % $(srcdir)/build-aux/embed
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/build-aux/embed $< >$@.tmp && mv $@.tmp $@

EXTRA_DIST += build-aux/embed
