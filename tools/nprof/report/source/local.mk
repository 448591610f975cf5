libstages_a_SOURCES += \
	%D%/disasm.c %D%/instructions.c %D%/instructions.h %D%/list.c %D%/listing.c \
	%D%/listing.h %D%/reports.c %D%/source_files.c %D%/source_files.h
TOOL_LIBS += $(CAPSTONE_LIBS)
