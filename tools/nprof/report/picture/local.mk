libstages_a_SOURCES += %D%/reports.c %D%/call_graph.c %D%/call_graph.h %D%/callgrind.c \
	%D%/callgrind.h %D%/dot.c %D%/dot.h %D%/dot_text.c %D%/dot_text.h %D%/graphviz.c \
	%D%/graphviz.h %D%/short_name.c %D%/short_name.h %D%/tree.c %D%/tree.h

EXTRA_DIST += %D%/navigation.js %D%/tsconfig.json
BUILT_SOURCES += %D%/navigation.js.inc
CLEANFILES += %D%/navigation.js.inc
