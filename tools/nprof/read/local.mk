libstages_a_SOURCES += %D%/addresses.c %D%/addresses.h %D%/causes.c %D%/causes.h \
	%D%/contention.c %D%/contention.h %D%/cpu.c %D%/cpu.h %D%/cpu_notes.c %D%/cpu_notes.h \
	%D%/folded.c %D%/folded.h %D%/formats.c %D%/formats.h %D%/heap.c %D%/heap.h \
	%D%/heap_notes.c %D%/heap_notes.h \
	%D%/heap_samples.c %D%/heap_samples.h %D%/input.c %D%/input.h %D%/jemalloc.c %D%/jemalloc.h \
	%D%/maps.c %D%/maps.h %D%/proto.c %D%/proto.h %D%/proto_fields.c %D%/proto_fields.h \
	%D%/read.c %D%/read.h %D%/source.h %D%/text.c %D%/text.h %D%/words.h \
	%D%/counts.c %D%/counts.h %D%/named.c %D%/named.h
TOOL_LIBS += $(ZLIB_LIBS)
