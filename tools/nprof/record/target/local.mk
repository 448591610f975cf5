nprof_SOURCES += \
	%D%/calls.c %D%/calls.h \
	%D%/frame_pointer.c %D%/frame_pointer.h \
	%D%/image_symbols.c %D%/image_symbols.h \
	%D%/images.c %D%/images.h \
	%D%/machine.h %D%/machine_aarch64.h %D%/machine_x86_64.h \
	%D%/proc.c %D%/proc.h \
	%D%/rights.c %D%/rights.h \
	%D%/stack.h \
	%D%/stop.c %D%/stop.h \
	%D%/target.c %D%/target.h \
	%D%/unwinder.c %D%/unwinder.h
