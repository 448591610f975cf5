# The endpoint: a module of its own, so that only a host that asks for it gets libmicrohttpd. It has
# its own copy of the few parts of the library that it needs, none of which keeps state.

pkglib_LTLIBRARIES = nprof-http.la
nprof_http_la_CPPFLAGS = $(HOST_CPPFLAGS) $(MICROHTTPD_CFLAGS)
nprof_http_la_CFLAGS = $(HOST_CFLAGS)
nprof_http_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now -Wl,-z,relro -Wl,-z,defs \
	$(GLIBC_STUB_LDFLAGS) $(SHADOW_STACK_LDFLAGS)
EXTRA_nprof_http_la_DEPENDENCIES = $(GLIBC_STUBS)
nprof_http_la_LIBADD = $(MICROHTTPD_LIBS)
nprof_http_la_SOURCES = \
	%D%/exchange.c %D%/exchange.h \
	%D%/process_group.c %D%/process_group.h \
	%D%/group_capture.c %D%/group_capture.h \
	%D%/routes.c %D%/routes.h \
	%D%/server.c \
	%D%/spawn.c %D%/spawn.h \
	%D%/token.c %D%/token.h \
	%D%/tool.c %D%/tool.h \
	src/profiler/live/folder.c src/profiler/live/folder_limit.c \
	src/profiler/live/folder_listing.c src/profiler/live/folder_usage.c \
	src/format/command_line.c src/format/folder_name.c \
	src/base/libc/dynamic.c src/base/file.c src/base/libc/glibc.c src/base/memory.c src/base/output_path.c \
	src/base/kernel/proc_ids.c src/base/kernel/system.c src/base/signal_set.c src/base/text.c
