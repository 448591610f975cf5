/* The model that every stage of the tool works on. It follows profile.proto.
 *
 * A Profile owns everything reachable from it, and frees it all at once. Its strings are interned:
 * never NULL ("" when unknown), not always UTF-8, and equal exactly when their pointers are. An
 * `index` is the object's place in its array, for side tables. One thread at a time may change a
 * profile. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Label keys with a meaning of their own. */
#define LABEL_THREAD "thread"         /* text: the thread's name */
#define LABEL_THREAD_ID "thread_id"   /* number */
#define LABEL_PROCESS "process"       /* text: the program's name */
#define LABEL_PROCESS_ID "process_id" /* number */
#define LABEL_WORKER "worker"         /* text: in Dask's profiles, in place of those two */
#define LABEL_CPU_MODE "cpu_mode"     /* text, for time on a processor: user or kernel */
#define LABEL_STATE "state"           /* text, in wall profiles: running, runnable or waiting */
#define LABEL_BYTES "bytes"           /* number, in heap profiles: the size of each object */
#define LABEL_DIFF_BASE "pprof::base" /* text "true": a negated sample of -diff_base */

/* Stands in brackets after the description of a clock that depends on the kernel's tick. */
#define CLOCK_CAVEAT "shares may be off for work in step with the kernel's tick"

/* The unit of counts that have fractions. Reports show them as decimals. */
#define UNIT_BILLIONTHS "billionths"
#define BILLION INT64_C(1000000000)

/* Less of a profile than this is within the noise of sampling, and not worth a warning. */
#define NOTABLE_SHARE 0.01

struct value_type {
    const char *type; /* "cpu", "inuse_space" */
    const char *unit; /* "nanoseconds", "bytes", "count" */
};

/* What the kernel adds to the path of a mapped file that has since been deleted or replaced. */
#define DELETED_SUFFIX " (deleted)"

/* A part of a file that was loaded at [start, limit). */
struct mapping {
    uint32_t index;
    uint64_t start, limit, offset;
    const char *path;                 /* may end in DELETED_SUFFIX */
    const char *build_id;             /* lower-case hexadecimal */
    int64_t file_size, file_modified; /* bytes and Unix nanoseconds when profiled, or 0 */
    int64_t process_id;               /* set if it stands for that process's code with no file */
    bool is_program;                  /* the main program of its process */
    bool has_python;                  /* it holds the interpreter */
    bool has_functions, has_files, has_lines, has_inlined_frames;
    const char *found_path; /* where the symbolizer found the right file, or "" */
};

enum function_kind {
    FUNCTION_NATIVE,
    FUNCTION_PYTHON,
    FUNCTION_MARKER, /* stands for no code: "[cut: too deep]", "[lost: size limit]" */
};

struct function {
    uint32_t index;
    const char *name;        /* as reports show it */
    const char *system_name; /* as the symbol table has it */
    const char *file;
    int64_t start_line;
    enum function_kind kind;
};

struct line {
    struct function *function;
    int64_t number;
    int64_t column; /* 0 unless the profile came with one */
};

struct location {
    uint32_t index;
    struct mapping *mapping; /* NULL outside every known file */
    uint64_t address;        /* inside the instruction: callers are already moved back by 1 */
    uint32_t line_count;     /* 0 until it has a name */
    bool is_folded;          /* the linker gave several functions this code */
    struct line *lines;      /* the innermost inlined function first */
};

struct label {
    const char *key;
    const char *text; /* NULL if the label is a number */
    int64_t number;
    const char *unit;
};

/* Sorted by key, and interned like strings. */
struct label_set {
    uint32_t count;
    struct label labels[];
};

struct sample {
    uint32_t depth;
    struct location **frames;       /* the leaf first; this sample's own array */
    const struct label_set *labels; /* never NULL */
    int64_t *values;                /* one for each sample type */
    struct event_list *events;      /* when they came about (timeline.h), or NULL */
};

/* Time or memory whose stack is cut or unknown, for one cause. */
struct loss {
    const char *cause; /* reads well after an amount: "has a stack cut at the depth limit" */
    int64_t value;     /* in the unit of the default sample type */
};

/* One of the two profiles that a difference was made of. */
struct compared_run {
    const char *command;
    int64_t start_time, duration;
    int64_t *totals; /* one for each of the difference's sample types */
};

enum {
    RUN_BEFORE,
    RUN_AFTER,
    COMPARED_RUN_COUNT,
};

/* What the labels of a process leave out. */
struct process {
    int64_t id;
    const char *name;    /* these two are its labels */
    const char *command; /* its command line, or the title that it gave itself */
};

typedef struct profile {
    GArray *sample_types; /* struct value_type */
    size_t default_sample_type;
    GArray *samples;      /* struct sample */
    GPtrArray *mappings;  /* struct mapping, the main program first */
    GPtrArray *locations; /* struct location */
    GPtrArray *functions; /* struct function */

    struct value_type period_type;
    int64_t period;
    int64_t start_time, duration;          /* Unix nanoseconds and nanoseconds, or 0 */
    const char *command;                   /* the profiled command line */
    const char *clock;                     /* what took the samples: "CPU timers at 100 Hz" */
    const char *doc_url;                   /* a page that explains this kind of profile */
    int64_t process_id;                    /* 0 if unknown, or if several processes were merged */
    GArray *losses;                        /* struct loss */
    GPtrArray *comments;                   /* const char */
    const char *drop_frames, *keep_frames; /* regular expressions, as in profile.proto */
    struct compared_run *compared;         /* both, or NULL */

    struct timeline *timeline;   /* or NULL */
    const char *why_no_timeline; /* see timeline_drop; NULL if the file never had one */

    GArray *processes; /* struct process */
    bool is_block;     /* the heap of one piece of work, which may have ended */

    struct profile_storage *storage;
} Profile;

Profile *profile_new(void);
Profile *profile_copy(const Profile *profile);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Saves time if about this many are to be added. */
void profile_reserve(Profile *profile, size_t strings, size_t functions);

/* Zeroed memory that lives as long as the profile. */
void *profile_allocate(Profile *profile, size_t size);
const char *profile_intern(Profile *profile, const char *text);
/* The same for text with no terminator. It ends early at a zero byte. */
const char *profile_intern_bytes(Profile *profile, const char *text, size_t length);

/* These copy and intern what they are given, taking NULL strings as "". */
void profile_add_sample_type(Profile *profile, const char *type, const char *unit);
struct mapping *profile_add_mapping(Profile *profile, const struct mapping *mapping);
struct location *profile_add_location(Profile *profile, struct mapping *mapping, uint64_t address);
void profile_set_lines(Profile *profile, struct location *location, const struct line *lines,
                       size_t count);
/* Gives `location` the lines of one in another profile. */
void profile_copy_lines(Profile *profile, struct location *location, const struct location *other);
/* `labels` may be NULL. */
void profile_add_sample(Profile *profile, struct location *const *frames, size_t depth,
                        const struct label_set *labels, const int64_t *values);
/* The same, but returns the frames for the caller to fill in. */
struct location **profile_add_blank_sample(Profile *profile, size_t depth,
                                           const struct label_set *labels, const int64_t *values);
/* Adds to the cause's total. */
void profile_add_loss(Profile *profile, const char *cause, int64_t value);
/* Unless it has one with that id and name. */
void profile_add_process(Profile *profile, const struct process *process);
/* A location that has a name and no address. */
struct location *profile_add_named_location(Profile *profile, const struct function *function,
                                            int64_t line_number);

/* These return the existing object if there is an equal one. */
struct function *profile_intern_function(Profile *profile, const struct function *function);
/* Faster, for a function whose strings are this profile's already. */
struct function *profile_find_or_add_function(Profile *profile, const struct function *function);
const struct label_set *profile_intern_labels(Profile *profile, const struct label *labels,
                                              size_t count);

/* Whether the file is Python and nothing else, unlike a program that links Python in. */
bool mapping_is_interpreter(const struct mapping *mapping);

/* Whether a sample has a negative value, of any type. */
bool profile_is_difference(const Profile *profile);

/* The process that a sample with these labels is from, or NULL. */
const struct process *profile_find_process(const Profile *profile, const struct label_set *labels);

/* The first label with this key, or NULL. */
const struct label *label_set_find(const struct label_set *labels, const char *key);

static inline struct sample *profile_sample(const Profile *profile, size_t index)
{
    return &g_array_index(profile->samples, struct sample, index);
}

static inline const struct value_type *profile_sample_type(const Profile *profile, size_t index)
{
    return &g_array_index(profile->sample_types, struct value_type, index);
}

static inline int64_t add_saturating(int64_t left, int64_t right)
{
    int64_t sum;
    if (__builtin_add_overflow(left, right, &sum))
        return left < 0 ? INT64_MIN : INT64_MAX;
    return sum;
}
