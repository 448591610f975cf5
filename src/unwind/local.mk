libhost_la_SOURCES += \
	%D%/aarch64.c \
	%D%/aarch64.h \
	%D%/architecture.h \
	%D%/frame_search.c \
	%D%/frame_search.h \
	%D%/guess.c \
	%D%/guess.h \
	%D%/libunwind_step.c \
	%D%/libunwind_step.h \
	%D%/loaded_file.c \
	%D%/loaded_file.h \
	%D%/objects.c \
	%D%/objects.h \
	%D%/rule.h \
	%D%/signed_returns.c \
	%D%/signed_returns.h \
	%D%/stack_reader.c \
	%D%/stack_reader.h \
	%D%/table_cursor.h \
	%D%/table_rule.c \
	%D%/table_rule.h \
	%D%/table_search.c \
	%D%/table_search.h \
	%D%/unwind.c \
	%D%/unwind.h \
	%D%/x86_64.c \
	%D%/x86_64.h
