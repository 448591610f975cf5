nprof_SOURCES += \
	%D%/fetch/download.c %D%/fetch/download.h \
	%D%/fetch/fetch.c %D%/fetch/fetch.h \
	%D%/fetch/remote_names.c %D%/fetch/remote_names.h \
	%D%/fetch/transfer.c %D%/fetch/transfer.h \
	%D%/folder.c %D%/folder.h \
	%D%/leftovers.c %D%/leftovers.h \
	%D%/live_folder.c %D%/live_folder.h \
	%D%/load.c %D%/load.h \
	%D%/recorded_files.c %D%/recorded_files.h \
	%D%/runs.c %D%/runs.h \
	%D%/separate_runs.c %D%/separate_runs.h \
	%D%/timestamp.c %D%/timestamp.h \
	%D%/unwind_tables.c %D%/unwind_tables.h
