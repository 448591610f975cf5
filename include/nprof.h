/* nprof's interface for C and C++. Link with -lnprof.
 *
 * Any thread may call these functions at any time, though not from a signal handler. Those that can
 * fail return 0 or an errno value, and say why in `error` unless it is NULL.
 *
 * A struct that starts with `size` may gain members at its end in a later release. Start from its
 * _INIT value, which sets the size and leaves every other member at its default. */
#ifndef NPROF_H
#define NPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define NPROF_INIT(type) nprof::sized<struct type>()
#else
#define NPROF_INIT(type)                                                                           \
    {                                                                                              \
        .size = sizeof(struct type)                                                                \
    }
#endif

struct nprof_error {
    int code; /* an errno value */
    char message[508];
};

/* As "0.2.0". */
const char *nprof_version(void);

/* Time profiles */

enum nprof_clock {
    NPROF_CLOCK_DEFAULT, /* as CPUPROFILE_REALTIME says */
    NPROF_CLOCK_CPU,
    NPROF_CLOCK_WALL
};

/* A member left at 0 takes its value from the environment, or else its default. */
struct nprof_options {
    size_t size;
    const char *path;    /* required */
    const char *threads; /* NPROF_THREADS: a regular expression for the threads to record */
    uint64_t max_size;   /* NPROF_MAX_SIZE, in bytes */
    uint32_t max_depth;  /* NPROF_MAX_DEPTH */
    uint32_t frequency;  /* CPUPROFILE_FREQUENCY, from 1 to 10000 */
    uint32_t clock;      /* enum nprof_clock */
    uint32_t python;     /* NPROF_PYTHON: enum nprof_switch */
    /* The samples that a kill or a crash may take, from 50 to 60000. More means fewer writes to a
     * CPU profile. A forked child has the default, 50. */
    uint64_t unsaved_ms;
};
#define NPROF_OPTIONS_INIT NPROF_INIT(nprof_options)

enum nprof_switch {
    NPROF_DEFAULT,
    NPROF_ON,
    NPROF_OFF
};

/* Starts to profile every thread. EBUSY means that a profile is already being recorded. */
int nprof_start(const struct nprof_options *options, struct nprof_error *error);

/* These two give ESRCH if no profile is being recorded, and the cause if the file lacks samples.
 * The file is valid without them; flushing only adds the last few samples. */
int nprof_flush(struct nprof_error *error);
int nprof_stop(struct nprof_error *error);

/* Extends the time or heap profile that is being recorded into `path` to this process's
 * descendants. Each writes PATH_<pid>, and flushes, dumps and stops when this process does, which
 * waits up to 3 seconds for them. They are its forks from now on, and programs that load the
 * library with `setting` as the value of NPROF_PARENT. That value does not change, so those of an
 * earlier profile take part too. EBUSY if four profiles include them already. */
int nprof_include_children(const char *path, const char **setting, struct nprof_error *error);

struct nprof_statistics {
    size_t size;
    uint32_t running;      /* 1 between start and stop */
    int32_t write_error;   /* an errno value, if the file lacks samples */
    int64_t start_time;    /* nanoseconds since 1970 */
    int64_t period;        /* nanoseconds that one sample stands for */
    uint64_t samples;      /* the next two are among these */
    uint64_t lost_samples; /* with no stack */
    uint64_t cut_samples;  /* with part of their stack */
    uint64_t file_size;
    char path[4096]; /* absolute; it ends in _<pid> if another process had the one asked for */
};
#define NPROF_STATISTICS_INIT NPROF_INIT(nprof_statistics)

/* Describes the current profile, or else the last one. */
int nprof_get_statistics(struct nprof_statistics *statistics, struct nprof_error *error);

/* Labels */

#define NPROF_MAX_LABELS 8
#define NPROF_MAX_LABEL_KEY 63    /* bytes; a longer key is refused */
#define NPROF_MAX_LABEL_VALUE 191 /* bytes; a longer value is cut */

/* Labels the calling thread's samples until the label is set again or cleared. Both strings are
 * copied, and a NULL value clears the label. It works before a profile starts, too. The time
 * until the value changes is a span, which the profile keeps if a sample falls in it. Returns 0,
 * EINVAL for a bad key, ENOSPC for one label too many, or ENOMEM. */
int nprof_label_set(const char *key, const char *value);
void nprof_label_clear(const char *key);
void nprof_labels_clear(void);

/* For a runtime that keeps labels of its own, as the Python package does: those that were set at
 * `start`, in nanoseconds on CLOCK_MONOTONIC, have just changed. */
void nprof_span_end(int64_t start);

/* NULL if it is not set. The text is valid until the thread next changes a label. */
const char *nprof_label_get(const char *key);

#ifdef __cplusplus
}

#include <cstring>

namespace nprof
{

template <typename Struct> inline Struct sized()
{
    Struct value = Struct();
    value.size = sizeof value;
    return value;
}

/* Sets a label, and puts its earlier value back at the end of the scope. The key must last as long
 * as the guard. */
class scoped_label
{
  public:
    scoped_label(const char *key, const char *value) : key_(key), had_value_(false)
    {
        if (const char *earlier = nprof_label_get(key)) {
            had_value_ = true;
            std::memcpy(earlier_, earlier, std::strlen(earlier) + 1);
        }
        nprof_label_set(key, value);
    }

    ~scoped_label()
    {
        nprof_label_set(key_, had_value_ ? earlier_ : nullptr);
    }

    scoped_label(const scoped_label &) = delete;
    scoped_label &operator=(const scoped_label &) = delete;

  private:
    const char *key_;
    bool had_value_;
    char earlier_[NPROF_MAX_LABEL_VALUE + 1];
};

} // namespace nprof
#endif

#include <nprof/capture.h>
#include <nprof/heap.h>

#endif
