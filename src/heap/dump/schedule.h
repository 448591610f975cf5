/* Says when a heap profile is to be dumped. Signal-safe; the caller does the locking. */
#pragma once

#include "heap/sites/sites.h"

/* gperftools' HEAP_PROFILE_*_INTERVAL, in bytes and nanoseconds. 0 is never. */
struct dump_intervals {
    uint64_t allocation, deallocation, in_use, time;
};

#define DEFAULT_ALLOCATION_INTERVAL (UINT64_C(1) << 30)
#define DEFAULT_IN_USE_INTERVAL (UINT64_C(100) << 20)

enum dump_kind {
    DUMP_NONE,
    DUMP_DRAFT, /* keeps the newest file fresh, in case the process is killed */
    DUMP_FINISHED
};

struct schedule {
    struct dump_intervals intervals;
    uint64_t allocated, freed, highest_finished; /* as of the last finished dump */
    int64_t alarm;                               /* on time_coarse's clock, or INT64_MAX */
    uint64_t highest, lowest;                    /* in use: in any dump, and since the last */
    int64_t waits_end; /* when the waits that past dumps call for would end */
};

void schedule_init(struct schedule *schedule, struct dump_intervals intervals);

/* Call it after each change. */
enum dump_kind schedule_check(struct schedule *schedule, const struct heap_account *total);

void schedule_note_dump(struct schedule *schedule, const struct heap_account *total,
                        enum dump_kind kind);

/* `cost` is the CPU time that a dump took. */
void schedule_note_cost(struct schedule *schedule, int64_t cost);
