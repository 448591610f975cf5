libapi_la_SOURCES += \
	%D%/descriptors.c \
	%D%/exec.c \
	%D%/masks.c \
	%D%/masks.h \
	%D%/own_threads.c \
	%D%/own_threads.h \
	%D%/preload.c \
	%D%/preload.h \
	%D%/privileges.c \
	%D%/process.c \
	%D%/raw_calls.h \
	%D%/signals.c \
	%D%/start_main.c \
	%D%/syscall.c \
	%D%/threads.c
