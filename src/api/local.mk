libapi_la_SOURCES += \
	%D%/attach.c \
	%D%/capture.c \
	%D%/early_start.c \
	%D%/gperftools.c \
	%D%/gperftools_heap.c \
	%D%/heap.c \
	%D%/labels.c \
	%D%/load.c \
	%D%/options.c \
	%D%/options.h \
	%D%/profile.c \
	%D%/public.c \
	%D%/public.h \
	%D%/stack_trace.c
