libstages_a_SOURCES += \
	%D%/demangle.c %D%/demangle.h %D%/elf_file.c %D%/elf_file.h %D%/ranges.c %D%/ranges.h \
	%D%/symbol_table.c %D%/symbol_table.h %D%/symbolize.c %D%/symbolize.h
TOOL_LIBS += $(DW_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) -liberty
