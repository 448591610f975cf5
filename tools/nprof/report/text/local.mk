libstages_a_SOURCES += %D%/reports.c %D%/text_reports.h %D%/comments.c %D%/tags.c %D%/threads.c \
	%D%/top.c %D%/traces.c

# What all reports share.
libstages_a_SOURCES += tools/nprof/report/legend.c tools/nprof/report/legend.h \
	tools/nprof/report/printable.c tools/nprof/report/printable.h \
	tools/nprof/report/units.c tools/nprof/report/units.h
