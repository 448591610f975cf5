libhost_la_SOURCES += \
	%D%/arenas.c %D%/arenas.h \
	%D%/resident.c %D%/resident.h

libapi_la_SOURCES += \
	%D%/arrow.c %D%/arrow.h %D%/arrow_call.h \
	%D%/layered.h \
	%D%/linked.c %D%/linked.h \
	%D%/mappers.c %D%/mappers.h \
	%D%/python.c %D%/python.h \
	%D%/python_wrappers.c %D%/python_wrappers.h
