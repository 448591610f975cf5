libhost_la_SOURCES += \
	%D%/blocks.c \
	%D%/blocks.h \
	%D%/chance.c \
	%D%/chance.h \
	%D%/countdown.c \
	%D%/countdown.h \
	%D%/dump/dump_files.c \
	%D%/dump/dump_files.h \
	%D%/dump/dump_queue.c \
	%D%/dump/dump_queue.h \
	%D%/dump/dump_text.c \
	%D%/dump/dump_text.h \
	%D%/dump/dump_writer.c \
	%D%/dump/dump_writer.h \
	%D%/dump/dumps.c \
	%D%/dump/dumps.h \
	%D%/dump/schedule.c \
	%D%/dump/schedule.h \
	%D%/events.c \
	%D%/events.h \
	%D%/profiles.c \
	%D%/profiles.h \
	%D%/regions.c \
	%D%/regions.h \
	%D%/sites/detail.c \
	%D%/sites/detail.h \
	%D%/sites/records.c \
	%D%/sites/records.h \
	%D%/sites/sites.c \
	%D%/sites/sites.h \
	%D%/sites/tables.c \
	%D%/sites/tables.h \
	%D%/timeline/history.c \
	%D%/timeline/history.h

libapi_la_SOURCES += \
	%D%/hooks.c \
	%D%/hooks.h \
	%D%/tcmalloc.c \
	%D%/tcmalloc.h \
	%D%/wrappers.c \
	%D%/wrappers.h
