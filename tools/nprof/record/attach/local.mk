nprof_SOURCES += \
	%D%/attachment.c %D%/attachment.h \
	%D%/control.c %D%/control.h \
	%D%/descendants.c %D%/descendants.h \
	%D%/ending.c %D%/ending.h \
	%D%/member.c %D%/member.h \
	%D%/reports.c %D%/reports.h \
	%D%/roster.c %D%/roster.h \
	%D%/starting.c %D%/starting.h \
	%D%/inject/code_aarch64.S %D%/inject/code_x86_64.S \
	%D%/inject/filters.c %D%/inject/filters.h \
	%D%/inject/inject.c %D%/inject/inject.h \
	%D%/inject/memfd.c %D%/inject/memfd.h \
	%D%/inject/plan.c %D%/inject/plan.h \
	%D%/inject/rseq.c %D%/inject/rseq.h \
	%D%/inject/safe_place.c %D%/inject/safe_place.h \
	%D%/inject/samples.c %D%/inject/samples.h \
	%D%/inject/search.c %D%/inject/search.h \
	%D%/inject/stub.h %D%/inject/stub_aarch64.c %D%/inject/stub_x86_64.c \
	%D%/inject/visit.c %D%/inject/visit.h \
	src/process/filter.c
