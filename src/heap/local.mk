libhost_la_SOURCES += \
	%D%/blocks.c \
	%D%/blocks.h \
	%D%/chance.c \
	%D%/chance.h \
	%D%/countdown.c \
	%D%/countdown.h \
	%D%/dump_files.c \
	%D%/dump_files.h \
	%D%/dump_text.c \
	%D%/dump_text.h \
	%D%/dumps.c \
	%D%/dumps.h \
	%D%/events.c \
	%D%/events.h \
	%D%/profiles.c \
	%D%/profiles.h \
	%D%/regions.c \
	%D%/regions.h \
	%D%/schedule.c \
	%D%/schedule.h \
	%D%/sites.c \
	%D%/sites.h

libapi_la_SOURCES += \
	src/api/heap_control.c \
	src/api/heap_control.h \
	src/api/heap_early_start.c \
	src/api/heap_hooks.c \
	src/api/heap_hooks.h \
	src/api/heap_public.c \
	src/api/heap_service.c \
	src/api/heap_tcmalloc.c \
	src/api/heap_tcmalloc.h \
	src/api/heap_wrappers.c \
	src/api/heap_wrappers.h
