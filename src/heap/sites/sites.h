/* One heap profile's accounts: what each site has allocated, holds, and held at the peak. A site is
 * whatever the encoder tells apart: a stack, a thread and its labels. tables.h chooses the sites of
 * a sample. Signal-safe; the caller does the locking. */
#pragma once

#include "heap/chance.h"
#include "heap/sites/detail.h"
#include "heap/timeline/history.h"
#include "record/encoder.h"

/* The site of all that found no room. */
enum {
    SITE_LOST = 0
};

struct heap_account {
    struct heap_amount in_use, allocated;
    uint64_t peak_bytes;
    uint64_t peak_number; /* of the peak that `peak_bytes` is from */
};

struct site {
    struct heap_account account;
    uint64_t bytes_counted_elsewhere; /* allocated by a temporary site */
    uint32_t counted_at;              /* the site that has its latest allocation; at first itself */
    uint32_t next_removed;
};

struct site_limits {
    uint64_t sample_bytes;
    size_t max_size;  /* of the two tables together */
    size_t site_room; /* see tables.h */
};

/* In place of its count, a sample in either table has its site plus 1. */
struct sites {
    struct encoder permanent;
    struct buffer temporary; /* empty until it is needed */
    struct profile_origin origin;
    struct site_limits limits;
    size_t permanent_bytes[DETAIL_COUNT];
    int64_t bytes_until_sweep;
    struct buffer list; /* struct site */
    uint32_t count;
    uint32_t first_removed; /* or SITE_LOST */
    struct heap_account total;
    uint64_t samples;
    uint64_t unfollowed_bytes; /* allocated, but with no room to note where: never in use */
    int64_t started_at;        /* on the monotonic clock */
    struct heap_history history;
};

bool sites_init(struct sites *sites, const struct profile_origin *origin,
                struct site_limits limits);
void sites_deinit(struct sites *sites);

/* For the permanent table or a temporary one. Each may take half of the profile's room. */
bool sites_init_table(const struct sites *sites, struct encoder *table,
                      const struct format_process *process);

/* NULL until there is a temporary table. */
static inline struct encoder *sites_temporary(const struct sites *sites)
{
    return sites->temporary.data;
}

/* Returns the new site plus 1, or 0 if there is no memory. Earlier pointers to sites are void. */
uint32_t sites_add(struct sites *sites);
void sites_remove(struct sites *sites, uint32_t site);

static inline struct site *sites_at(const struct sites *sites, uint32_t site)
{
    return (struct site *)sites->list.data + site;
}

void sites_count_allocation(struct sites *sites, uint32_t site, struct heap_amount amount);
void sites_hold(struct sites *sites, uint32_t site, struct heap_amount amount);
void sites_release(struct sites *sites, uint32_t site, struct heap_amount amount);

/* With its peak up to date. */
struct heap_account *sites_account(struct sites *sites, uint32_t site);

static inline uint64_t whole_objects(struct heap_amount amount)
{
    return (amount.objects + WHOLE_OBJECT / 2) / WHOLE_OBJECT;
}
