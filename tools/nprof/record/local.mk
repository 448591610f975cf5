nprof_SOURCES += \
	%D%/child.c %D%/child.h \
	%D%/pack.c %D%/pack.h \
	%D%/preload.c %D%/preload.h \
	%D%/raw_file.c %D%/raw_file.h \
	%D%/record.c %D%/record.h \
	%D%/record_summary.c %D%/record_summary.h \
	%D%/survivors.c %D%/survivors.h \
	%D%/unprofiled.c %D%/unprofiled.h \
	%D%/witness.c %D%/witness.h \
	src/base/kernel/shared_file.c \
	src/base/kernel/system.c \
	src/base/text.c \
	src/process/executable.c

# Where nprof record looks for the library.
BUILT_SOURCES += %D%/directories.h
CLEANFILES += %D%/directories.h
%D%/directories.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf '#define %s "%s"\n' LIBDIR '$(libdir)' LIBDIR_FROM_BINDIR \
		"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')" >$@
