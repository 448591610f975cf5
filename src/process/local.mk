libapi_la_SOURCES += \
	%D%/executable.c \
	%D%/executable.h \
	%D%/lifecycle.c \
	%D%/lifecycle.h \
	%D%/rebind_interposed.c \
	%D%/seccomp.c \
	%D%/seccomp.h

libhost_la_SOURCES += \
	%D%/filter.c \
	%D%/filter.h \
	%D%/rebind.c \
	%D%/rebind.h
