libstages_a_SOURCES += %D%/arena.c %D%/arena.h %D%/copy.c %D%/diagnostics.c %D%/diagnostics.h \
	%D%/lookup.c %D%/lookup.h %D%/merge.c %D%/merge.h %D%/merge_header.c %D%/merge_header.h \
	%D%/profile.c %D%/profile.h
libstages_a_SOURCES += %D%/build_id.c %D%/build_id.h %D%/search.h %D%/locks.c %D%/locks.h
libstages_a_SOURCES += %D%/spans.c %D%/spans.h %D%/timeline.c %D%/timeline.h
TOOL_LIBS += $(PROTOBUF_LIBS)

PROTO_GENERATED = %D%/profile.pb-c.c %D%/profile.pb-c.h
nodist_libstages_a_SOURCES = $(PROTO_GENERATED)
BUILT_SOURCES += $(PROTO_GENERATED)
CLEANFILES += $(PROTO_GENERATED)
EXTRA_DIST += %D%/profile.proto

# A pattern, so that one run makes both files.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<
