libstages_a_SOURCES += %D%/read.h
