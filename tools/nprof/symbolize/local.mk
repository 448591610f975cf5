libstages_a_SOURCES += \
	%D%/binaries.c %D%/binaries.h %D%/cache.c %D%/cache.h %D%/cursor.h %D%/debug_files.c \
	%D%/debug_files.h %D%/debuginfod.c %D%/debuginfod.h %D%/demangle.c %D%/demangle.h \
	%D%/dwarf_frames.c %D%/dwarf_frames.h %D%/dwarf_open.c %D%/dwarf_open.h %D%/elf_file.c \
	%D%/elf_file.h %D%/enclosing.c %D%/enclosing.h \
	%D%/line_table.c %D%/line_table.h %D%/module.c %D%/module.h %D%/naming.c \
	%D%/naming.h %D%/perf_map.c %D%/perf_map.h %D%/ranges.c %D%/ranges.h %D%/stubs.c \
	%D%/stubs.h %D%/symbol_table.c %D%/symbol_table.h %D%/symbolize.c %D%/symbolize.h \
	%D%/unwind_ranges.c %D%/unwind_ranges.h
TOOL_LIBS += $(DW_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) $(DEFLATE_LIBS) -liberty
