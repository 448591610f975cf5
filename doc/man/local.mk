# The man pages, the manual and bash completion.

dist_man_MANS = %D%/libnprof.3
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/README* $(srcdir)/doc/*.md))
EXTRA_DIST += doc/guides doc/images doc/reference

if EVERYTHING
dist_man_MANS += %D%/nprof.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/nprof
EXTRA_DIST += build-aux/update-manual build-aux/update_system_calls.py

update-manual: nprof$(EXEEXT)
	$(srcdir)/build-aux/update-manual ./nprof $(srcdir)/%D%/nprof.1 >nprof.1.tmp
	mv nprof.1.tmp $(srcdir)/%D%/nprof.1
	$(srcdir)/build-aux/update_system_calls.py >systems.md.tmp
	mv systems.md.tmp $(srcdir)/doc/reference/systems.md

.PHONY: update-manual
endif
