libstages_a_SOURCES += \
	%D%/aggregate.c %D%/aggregate.h \
	%D%/compare.c %D%/compare.h \
	%D%/filters.c %D%/filters.h \
	%D%/frame_filters.c %D%/frame_filters.h \
	%D%/interpreter.c %D%/interpreter.h \
	%D%/label_query.c %D%/label_query.h \
	%D%/labels.c %D%/labels.h \
	%D%/measure.c %D%/measure.h \
	%D%/namesakes.c %D%/namesakes.h \
	%D%/paths.c %D%/paths.h \
	%D%/pattern.c %D%/pattern.h \
	%D%/prune.c %D%/prune.h \
	%D%/samples.c %D%/samples.h
