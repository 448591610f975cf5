libstages_a_SOURCES += \
	%D%/addresses.c %D%/addresses.h \
	%D%/foreign.c %D%/foreign.h \
	%D%/formats.c %D%/formats.h \
	%D%/input.c %D%/input.h \
	%D%/origin.c %D%/origin.h \
	%D%/proto.c %D%/proto.h \
	%D%/proto_messages.c %D%/proto_messages.h %D%/proto_fields.h \
	%D%/proto_timeline.c %D%/proto_timeline.h \
	%D%/read.c %D%/read.h \
	%D%/source.h \
	%D%/cpu/causes.c %D%/cpu/causes.h \
	%D%/cpu/clocks.c \
	%D%/cpu/clocks.h \
	%D%/cpu/cpu.c %D%/cpu/cpu.h \
	%D%/cpu/cpu_locks.c %D%/cpu/cpu_locks.h \
	%D%/cpu/cpu_timeline.c %D%/cpu/cpu_timeline.h \
	%D%/cpu/cpu_notes.c %D%/cpu/cpu_notes.h \
	%D%/cpu/process_labels.c %D%/cpu/process_labels.h \
	%D%/cpu/recorded_symbols.c %D%/cpu/recorded_symbols.h \
	%D%/cpu/timeline_blocks.c %D%/cpu/timeline_blocks.h \
	%D%/cpu/words.h \
	%D%/heap/heap.c %D%/heap/heap.h \
	%D%/heap/heap_arenas.c %D%/heap/heap_arenas.h \
	%D%/heap/heap_history.c %D%/heap/heap_history.h \
	%D%/heap/heap_notes.c %D%/heap/heap_notes.h \
	%D%/heap/heap_resident.c %D%/heap/heap_resident.h \
	%D%/heap/heap_samples.c %D%/heap/heap_samples.h \
	%D%/heap/jemalloc.c %D%/heap/jemalloc.h \
	%D%/text/contention.c %D%/text/contention.h \
	%D%/text/counts.c %D%/text/counts.h \
	%D%/text/folded.c %D%/text/folded.h \
	%D%/text/go_stack.c %D%/text/go_stack.h \
	%D%/text/maps.c %D%/text/maps.h \
	%D%/text/named.c %D%/text/named.h \
	%D%/text/text.c %D%/text/text.h
include %D%/perf/local.mk
TOOL_LIBS += $(ZLIB_LIBS) $(DEFLATE_LIBS)
