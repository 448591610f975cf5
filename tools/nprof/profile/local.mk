libstages_a_SOURCES += %D%/profile.h %D%/diagnostics.c %D%/diagnostics.h
