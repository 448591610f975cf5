/* The time profile file, which the library writes and the tool reads.
 * doc/reference/time-profile-format.md explains it. Numbers here are permanent; a later version may
 * add kinds, causes and flags, and words at the end of a record that has no array there.
 *
 * The file is gperftools' binary format, in 64-bit words of the writer's byte order:
 *
 *     0, 3, 0, period in microseconds, 0       header
 *     count, depth, address...                 samples: the leaf, then return addresses
 *     0, length, FORMAT_TAG | kind, word...    notes, among the samples
 *     0, 1, 0                                  trailer
 *     text in the form of /proc/self/maps
 *
 * The structs below are the words of a note after its tag. Ids are not 0, which means "none", and
 * each is defined before its first use. */
#pragma once

#include <stdint.h>

#define FORMAT_VERSION 1
#define FORMAT_TAG UINT64_C(0x6e70726f66000000) /* "nprof" */
#define FORMAT_KIND_MASK UINT64_C(0xffffff)

/* Perl pprof rejects a longer record. */
#define FORMAT_MAX_RECORD_WORDS 65535

enum format_kind {
    FORMAT_PROCESS = 1, /* always the first record */
    FORMAT_STATUS = 2,
    FORMAT_STRING = 3,
    FORMAT_MODULE = 4,
    FORMAT_THREAD = 5,
    FORMAT_LABELS = 6,
    FORMAT_SCRIPT_FRAME = 7,
    FORMAT_CONTEXT = 8,
    FORMAT_PADDING = 9, /* room for records to come; its words mean nothing */
    FORMAT_SYMBOL = 10,
    FORMAT_RUN = 11,   /* follows the status */
    FORMAT_NAMES = 12, /* added by nprof record */
    FORMAT_COMMENT = 13,

    /* See timeline_format.h. */
    FORMAT_TIMELINE = 20,
    FORMAT_TIMELINE_BLOCK = 21,

    FORMAT_LOCK = 30,
    FORMAT_BLOCKING = 31,
};

enum format_measure {
    FORMAT_MEASURE_CPU = 0,
    FORMAT_MEASURE_WALL = 1,
};

struct format_process {
    uint64_t version;
    uint64_t measure; /* enum format_measure */
    uint64_t process_id;
    uint64_t start_time; /* Unix nanoseconds */
};

enum format_clock {
    FORMAT_CLOCK_TIMER = 1 << 0,        /* CPU timers, which fire on kernel ticks */
    FORMAT_CLOCK_PERF = 1 << 1,         /* perf_event_open's task clock */
    FORMAT_CLOCK_PERF_REFUSED = 1 << 2, /* it was not allowed */
    FORMAT_CLOCK_TICKS_ALONE = 1 << 3,  /* some thread ran long without it */
    FORMAT_CLOCK_IN_STEP = 1 << 4,      /* there are signs of work in step with the tick */
};

/* Rewritten in place while the profile grows. */
struct format_status {
    uint64_t duration; /* nanoseconds */
    uint64_t clocks;   /* enum format_clock bits */
    uint64_t command;  /* string: the command line; the one id that may be defined later */
};

enum format_run_flag {
    FORMAT_RUN_FIRST = 1 << 0, /* this process began the run */
    FORMAT_RUN_BLOCK = 1 << 1, /* a heap profile of one piece of work, with no series of dumps */
};

enum {
    FORMAT_TITLE_SIZE = 128
};

/* A run is a process that was given a path to profile into, with its descendants. */
struct format_run {
    uint64_t id;
    uint64_t flags; /* enum format_run_flag bits */
    /* What the process has written over its arguments, padded with zeros. Rewritten in place. */
    char title[FORMAT_TITLE_SIZE];
};

/* The bytes of all these notes make one gzipped profile.proto, which names the file's addresses. */
struct format_names {
    uint64_t length;
    char bytes[]; /* padded with zeros to whole words */
};

/* A line for the head of reports. */
struct format_comment {
    uint64_t id;
    uint64_t text; /* string */
};

struct format_string {
    uint64_t id;
    uint64_t length;
    char bytes[]; /* padded with zeros to whole words */
};

enum format_module_flag {
    FORMAT_MODULE_PROGRAM = 1 << 0,
    FORMAT_MODULE_PYTHON = 1 << 1, /* it holds the interpreter whose frames the samples have */
};

/* One executable segment. Ranges never overlap: a library that was loaded where another had been
 * is given a range of its own, and its addresses are moved there. */
struct format_module {
    uint64_t id;
    uint64_t start, limit, offset;
    uint64_t path;                     /* string; "[vdso]" for the vDSO */
    uint64_t build_id;                 /* string, in hexadecimal */
    uint64_t file_size, file_modified; /* bytes and Unix nanoseconds, or 0 */
    uint64_t flags;                    /* enum format_module_flag bits */
};

/* A function that stacks pass through, in a module whose file was gone while it ran. */
struct format_symbol {
    uint64_t id;
    uint64_t start, size;
    uint64_t name; /* string */
};

struct format_thread {
    uint64_t id;
    uint64_t thread_id; /* the kernel's, or 0 for threads that go by their name alone */
    uint64_t name;      /* string */
};

struct format_labels {
    uint64_t id;
    struct format_label {
        uint64_t key, value; /* strings */
    } labels[];
};

/* A line of a Python function. One with no file, and a name in square brackets, stands for no code.
 */
struct format_script_frame {
    uint64_t id;
    uint64_t name, file; /* strings */
    uint64_t line, first_line;
};

enum format_state {
    FORMAT_STATE_RUNNING = 0,
    FORMAT_STATE_RUNNABLE = 1, /* waiting for a processor */
    FORMAT_STATE_WAITING = 2,
};

/* What the processor was running. */
enum format_mode {
    FORMAT_MODE_UNKNOWN = 0,
    FORMAT_MODE_USER = 1,
    FORMAT_MODE_KERNEL = 2, /* a system call or a page fault of the stack's leaf */
};

/* Why a stack ends before its thread's first function. */
enum format_cut {
    FORMAT_CUT_NONE = 0,
    FORMAT_CUT_DEPTH = 1,     /* NPROF_MAX_DEPTH */
    FORMAT_CUT_NO_TABLE = 2,  /* code with no unwind table */
    FORMAT_CUT_BAD_FRAME = 3, /* a table led to unreadable memory, or nowhere */
    FORMAT_CUT_REGISTER = 4,  /* a waiting thread's frame needs a register that is not known */
};

/* Why time has no stack. Such a sample's leaf is FORMAT_LOST_ADDRESS + cause, and it may have the
 * thread's first function as its caller. */
enum format_loss {
    FORMAT_LOST_SIZE_LIMIT = 1,   /* the profile could take no new stack */
    FORMAT_LOST_UNSAMPLED = 2,    /* the thread ended, or the profile did, before a sample came */
    FORMAT_LOST_NO_SIGNAL = 3,    /* the thread could not be given a timer or a signal */
    FORMAT_LOST_HIDDEN = 4,       /* /proc would not say where the thread was waiting */
    FORMAT_LOST_KERNEL = 5,       /* it was in a kernel too old to be sampled safely */
    FORMAT_LOST_STARTUP = 6,      /* it came before the library could start, in a new process */
    FORMAT_LOST_NOT_PROFILED = 7, /* nprof record's command used it, and no profile has it */
};
#define FORMAT_LOST_ADDRESS UINT64_C(0x7fffffffffffff00)

enum format_lock_kind {
    FORMAT_LOCK_CERTAIN = 1,
    FORMAT_LOCK_GIL = 2,
    /* Futexes that are not glibc's. The first is a lock unless the functions of its waiters say
     * otherwise, and the second only if they say so. */
    FORMAT_LOCK_LIKELY = 3,
    FORMAT_LOCK_POSSIBLE = 4,
};

struct format_lock {
    uint64_t id;
    uint64_t kind;    /* enum format_lock_kind */
    uint64_t address; /* 0 for all those past the limit on their number */
    uint64_t path;    /* string: the module whose file has it at that address, or 0 */
};

enum format_holder {
    FORMAT_HOLDER_STACK = 1,   /* the context's thread, at this stack */
    FORMAT_HOLDER_THREAD = 2,  /* the context's thread, which ran on before its stack was read */
    FORMAT_HOLDER_NONE = 3,    /* the lock was free, and a waiter had yet to wake and take it */
    FORMAT_HOLDER_UNKNOWN = 4, /* the lock does not say */
};

/* Stands in a sample's place, after a context that names a lock: who held that while others waited.
 * It is a note so that other readers leave it out of their totals. */
struct format_blocking {
    uint64_t count;  /* periods times waiters */
    uint64_t holder; /* enum format_holder */
    /* In a deadlock, the holder's id and that of the thread that it waits for; or else 0. */
    uint64_t thread_id, next_thread_id;
    uint64_t addresses[];
};

/* Describes the sample that comes next, whose count may still be 0. */
struct format_context {
    /* A byte each, from the lowest: enum format_state, _cut and _mode, and 1 if the thread holds
     * the GIL. The high half is the struct format_lock that it waits for. */
    uint64_t flags;
    uint64_t thread; /* struct format_thread */
    uint64_t labels; /* struct format_labels */
    /* Leaf first. Each is a struct format_script_frame's id in the low 32 bits, and in the high
     * ones the index of the native frame that it goes in front of, on the side of the leaf. */
    uint64_t script_frames[];
};
#define FORMAT_CUT_SHIFT 8
#define FORMAT_MODE_SHIFT 16
#define FORMAT_GIL_SHIFT 24
#define FORMAT_LOCK_SHIFT 32
