# libnprof: the code that runs inside the host. libhost.la has no constructor and interposes
# nothing, so unit tests and benchmarks link it.

HOST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src -include base/libc/glibc.h $(UNWIND_CFLAGS)
# Tail calls keep our frames out of the host's stacks. Cancellation unwinds through our wrappers.
# A jump table would be one more cold page in a sample.
HOST_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -foptimize-sibling-calls -fasynchronous-unwind-tables \
	-fno-jump-tables $(SHADOW_STACK_CFLAGS)

noinst_LTLIBRARIES = libhost.la libapi.la
libhost_la_SOURCES =
libhost_la_CPPFLAGS = $(HOST_CPPFLAGS)
libhost_la_CFLAGS = $(HOST_CFLAGS)
libapi_la_SOURCES =
libapi_la_CPPFLAGS = $(HOST_CPPFLAGS)
libapi_la_CFLAGS = $(HOST_CFLAGS)

include %D%/base/local.mk
include %D%/format/local.mk
include %D%/unwind/local.mk
include %D%/record/local.mk
include %D%/python/local.mk
include %D%/process/local.mk
include %D%/signals/local.mk
include %D%/sample/local.mk
include %D%/sample/locks/local.mk
include %D%/heap/local.mk
include %D%/heap/allocators/local.mk
include %D%/profiler/local.mk
include %D%/attach/local.mk
include %D%/endpoint/local.mk
include %D%/interpose/local.mk
include %D%/api/local.mk

# What is linked with these runs on glibc 2.17, whichever glibc it was built on.
GLIBC_STUBS = %D%/stubs/libpthread.so.0 %D%/stubs/libdl.so.2 %D%/stubs/librt.so.1
GLIBC_STUB_LDFLAGS = -Wl,--no-as-needed $(addprefix -Xlinker ,$(GLIBC_STUBS))
$(GLIBC_STUBS): $(srcdir)/build-aux/glibc-stub
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/build-aux/glibc-stub $@ $(FIRST_GLIBC_VERSION) $(CC)
CLEANFILES += $(GLIBC_STUBS)
EXTRA_DIST += build-aux/glibc-stub

EXPORT_MAPS = $(srcdir)/%D%/api/exports.map
SHARED_ONLY = %D%/interpose/sanitizer.c
if X86_64
SHARED_ONLY += %D%/interpose/old_versions.c
VERSIONED_FUNCTIONS = posix_spawn posix_spawnp timer_create
EXPORT_MAPS += $(srcdir)/%D%/api/exports_x86_64.map
endif
EXTRA_DIST += %D%/api/exports.map %D%/api/exports_x86_64.map

# now: a signal handler must not enter the lazy binder. nodelete: handlers outlive a dlclose.
# sort-section: see LARGE in base/hot.h.
HOST_LDFLAGS = -version-info 0:0:0 -Wl,--sort-section=name \
	-Wl,-z,now -Wl,-z,relro -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
	$(EXPORT_MAPS:%=-Wl,--version-script=%) $(GLIBC_STUB_LDFLAGS) $(SHADOW_STACK_LDFLAGS)

# Two files from the same objects, since ldconfig lists a library only under its own soname.
lib_LTLIBRARIES = libnprof.la libprofiler.la
libnprof_la_SOURCES = $(SHARED_ONLY)
libnprof_la_CPPFLAGS = $(HOST_CPPFLAGS)
libnprof_la_CFLAGS = $(HOST_CFLAGS)
libnprof_la_LIBADD = libapi.la libhost.la
libnprof_la_LDFLAGS = $(HOST_LDFLAGS)
EXTRA_libnprof_la_DEPENDENCIES = $(EXPORT_MAPS) $(GLIBC_STUBS)
libprofiler_la_SOURCES = $(SHARED_ONLY)
libprofiler_la_CPPFLAGS = $(HOST_CPPFLAGS)
libprofiler_la_CFLAGS = $(HOST_CFLAGS)
libprofiler_la_LIBADD = $(libnprof_la_LIBADD)
libprofiler_la_LDFLAGS = $(HOST_LDFLAGS)
EXTRA_libprofiler_la_DEPENDENCIES = $(EXTRA_libnprof_la_DEPENDENCIES)

# libnprof.a has one member, which __libc_start_main pulls in whole, and whose inner names cannot
# clash with the host's. What would need a version is hidden from the program's libraries.
lib_LIBRARIES = %D%/libnprof.a
%C%_libnprof_a_SOURCES =
%C%_libnprof_a_LIBADD = %D%/libnprof.o
%D%/libnprof.o: libapi.la libhost.la
	$(AM_V_CCLD)$(CC) -r -nostdlib -Wl,--build-id=none -o $@.tmp \
		-Wl,--whole-archive $(^:%.la=.libs/%.a) && \
		$(OBJCOPY) --localize-hidden $@.tmp && \
		for name in $(VERSIONED_FUNCTIONS); do echo "__asm__(\".hidden $$name\");"; done | \
		$(CC) $(HOST_CFLAGS) $(CFLAGS) -r -nostdlib -Wl,--build-id=none $(SHADOW_STACK_LDFLAGS) \
		-o $@ $@.tmp -x c - && \
		rm $@.tmp
CLEANFILES += %D%/libnprof.o

if EVERYTHING
include %D%/endpoint/http/local.mk
endif

include build-aux/install-binaries.mk

include_HEADERS = include/nprof.h
nprofincludedir = $(includedir)/nprof
nprofinclude_HEADERS = $(wildcard $(srcdir)/include/nprof/*.h)
gperftoolsdir = $(includedir)/gperftools
gperftools_HEADERS = $(wildcard $(srcdir)/include/gperftools/*.h)
googledir = $(includedir)/google
google_HEADERS = $(wildcard $(srcdir)/include/google/*.h)
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = nprof.pc libprofiler.pc
