# The nprof package.
