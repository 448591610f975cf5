libstages_a_SOURCES += %D%/reports.c
