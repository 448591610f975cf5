# libnprof: the code that runs inside the host.
