# nprof: the stages go into one archive, which unit tests and fuzzers link as well.

TOOL_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools/nprof -Itools/nprof -I$(srcdir)/src \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(DW_CFLAGS) $(LZMA_CFLAGS) $(ZLIB_CFLAGS) \
	$(PROTOBUF_CFLAGS) $(CAPSTONE_CFLAGS) $(EDIT_CFLAGS) $(JANSSON_CFLAGS) $(MICROHTTPD_CFLAGS) \
	$(CURL_CFLAGS) $(ZSTD_CFLAGS))
TOOL_LIBS = libstages.a $(GLIB_LIBS) -lm -lpthread -ldl

noinst_LIBRARIES = libstages.a
libstages_a_CPPFLAGS = $(TOOL_CPPFLAGS)
libstages_a_SOURCES = \
	%D%/report/cpu_modes.c %D%/report/cpu_modes.h \
	%D%/report/graph_view.c %D%/report/graph_view.h \
	%D%/report/json.c %D%/report/json.h \
	%D%/report/legend.c %D%/report/legend.h \
	%D%/report/memory_file.c %D%/report/memory_file.h \
	%D%/report/printable.c %D%/report/printable.h \
	%D%/report/report.c %D%/report/report.h \
	%D%/report/states.c %D%/report/states.h \
	%D%/report/units.c %D%/report/units.h

include %D%/profile/local.mk
include %D%/read/local.mk
include %D%/symbolize/local.mk
include %D%/transform/local.mk
include %D%/transform/locks/local.mk
include %D%/graph/local.mk
include %D%/report/text/local.mk
include %D%/report/time/local.mk
include %D%/report/locks/local.mk
include %D%/report/picture/local.mk
include %D%/report/source/local.mk
include %D%/report/export/local.mk
include %D%/compare/local.mk
include %D%/web/local.mk
include %D%/cli/local.mk
include %D%/load/local.mk
include %D%/record/local.mk
include %D%/record/target/local.mk
include %D%/record/dump/local.mk
include %D%/record/attach/local.mk
include %D%/record/top/local.mk
