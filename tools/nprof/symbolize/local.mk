libstages_a_SOURCES += %D%/symbolize.h
