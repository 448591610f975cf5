/* What nprof and the library say to each other when nprof attaches to a running process.
 *
 * They need no file system, socket or user in common. nprof has the process make a memfd, the
 * control file, and opens it through /proc. It holds:
 *
 *     the library, unless the process has it    written by nprof
 *     struct attach_request                     written by nprof
 *     struct attach_report, and its bytes...    appended by the process and its forked children
 *
 * Profiles go into further memfds. They run for as long as nprof holds flock on the control file,
 * so they also end if nprof is killed. */
#pragma once

#include <stdint.h>

/* int nprof_attach(int control_file, uint32_t request_offset) takes over the descriptor. */
#define ATTACH_ENTRY "nprof_attach"
#define ATTACH_VERSION UINT64_C(0x6e70726f66610001)

#define ATTACH_FILE_PREFIX "nprof-"
#define ATTACH_CONTROL_NAME ATTACH_FILE_PREFIX "attach"
#define ATTACH_LIBRARY_PATH "/memfd:" ATTACH_CONTROL_NAME "/libnprof.so" /* as reports show it */
#define ATTACH_THREAD_NAME "nprof-attach"

/* Is part of every path to one of these memfds. The loader knows a library by the path that it was
 * given, and must not take ours for one that the program loads from the same descriptor. */
#define ATTACH_PATH_MARK "/fd/././/"

/* The top bits of the value of the library's timers, which no pointer or integer of a host's has.
 */
#define SAMPLE_TIMER_MARK UINT64_C(0xa7c3000000000000)
#define SAMPLE_TIMER_MARK_MASK UINT64_C(0xffff000000000000)

enum attach_output {
    ATTACH_TIME,
    ATTACH_HEAP,
    ATTACH_OUTPUTS
};

struct attach_request {
    uint64_t version;
    uint8_t may_start; /* set once nprof has let go of the thread that it borrowed */
    uint8_t wants[ATTACH_OUTPUTS];
    uint8_t is_wall, follows_forks, is_first_of_run;
    uint32_t run_id, frequency;
    char descriptor_folder[64]; /* a number completes the path */
    char threads[256];          /* as NPROF_THREADS */
};

enum attach_event {
    ATTACH_STARTED = 1,
    ATTACH_FAILED = 2,
    ATTACH_ENDED = 3,
    /* A child is exiting, perhaps before nprof has opened its files. The bytes of each follow. */
    ATTACH_HANDED_OVER = 4,
};

struct attach_report {
    uint32_t event;
    int32_t process_id; /* in its own pid namespace */
    int32_t error;
    struct attach_file {
        int32_t descriptor; /* 0 if it was not asked for */
        uint32_t size;      /* of what follows */
        uint64_t inode;
    } files[ATTACH_OUTPUTS];
};
