libstages_a_SOURCES += %D%/aggregate.c %D%/aggregate.h %D%/measure.c %D%/measure.h \
	%D%/pattern.c %D%/pattern.h
