libstages_a_SOURCES += \
	%D%/reports.c %D%/source_files.c %D%/source_files.h
