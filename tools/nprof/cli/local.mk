bin_PROGRAMS = nprof
nprof_CPPFLAGS = $(TOOL_CPPFLAGS)
nprof_LDADD = $(TOOL_LIBS) $(DW_LIBS) $(EDIT_LIBS)
nprof_DEPENDENCIES = libstages.a
nprof_SOURCES = %D%/main.c \
	%D%/finish_recording.c %D%/finish_recording.h \
	%D%/commands/compare_command.c %D%/commands/compare_command.h \
	%D%/flag.c %D%/flag.h \
	%D%/first_screen.c %D%/first_screen.h \
	%D%/generate.c %D%/generate.h \
	%D%/habits.c %D%/habits.h \
	%D%/malloc_tuning.c %D%/malloc_tuning.h \
	%D%/options.c %D%/options.h \
	%D%/output.c %D%/output.h \
	%D%/prompt.c %D%/prompt.h \
	%D%/record_command.c %D%/record_command.h \
	%D%/running/attach_command.c %D%/running/commands.h \
	%D%/running/dump_command.c %D%/running/top_command.c \
	%D%/commands/scrape.c %D%/commands/scrape.h \
	%D%/shell.c %D%/shell.h \
	%D%/commands/symbols.c %D%/commands/symbols.h \
	src/format/command_line.c src/format/folder_name.c src/format/pattern.c \
	src/format/run_path.c
