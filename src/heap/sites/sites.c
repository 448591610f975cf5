#include "heap/sites/sites.h"

#include "base/kernel/system.h"

uint32_t sites_add(struct sites *sites)
{
    uint32_t site = sites->first_removed;
    if (site != SITE_LOST)
        sites->first_removed = sites_at(sites, site)->next_removed;
    else if (buffer_reserve(&sites->list, (sites->count + 1) * sizeof(struct site)))
        site = sites->count++;
    else
        return 0;
    *sites_at(sites, site) = (struct site){.counted_at = site};
    return site + 1;
}

void sites_remove(struct sites *sites, uint32_t site)
{
    sites_at(sites, site)->next_removed = sites->first_removed;
    sites->first_removed = site;
}

bool sites_init_table(const struct sites *sites, struct encoder *table,
                      const struct format_process *process)
{
    if (!encoder_init(table, 0, process, &sites->origin, sites->limits.max_size / 2))
        return false;
    /* The room bounds these, and a late leak must keep its own. */
    table->thread_names = table->label_texts = SIZE_MAX;
    return true;
}

bool sites_init(struct sites *sites, const struct profile_origin *origin, struct site_limits limits)
{
    *sites = (struct sites){
        .origin = *origin, .limits = limits, .started_at = time_now(CLOCK_MONOTONIC)};
    heap_history_init(&sites->history, sites->started_at);
    struct format_process process = {.version = FORMAT_VERSION,
                                     .process_id = current_process_id(),
                                     .start_time = time_now(CLOCK_REALTIME)};
    struct encoder *encoder = &sites->permanent;
    if (!sites_init_table(sites, encoder, &process) || !sites_add(sites)) {
        sites_deinit(sites);
        return false;
    }
    record_table_words(&encoder->table)[encoder->overflow_position] = SITE_LOST + 1;
    return true;
}

void sites_deinit(struct sites *sites)
{
    record_table_deinit(&sites->permanent.table);
    if (sites_temporary(sites))
        record_table_deinit(&sites_temporary(sites)->table);
    buffer_deinit(&sites->temporary);
    buffer_deinit(&sites->list);
    heap_history_deinit(&sites->history);
}

/* A new peak costs nothing for each site: one that has not changed since held what it holds now. */
struct heap_account *sites_account(struct sites *sites, uint32_t site)
{
    struct heap_account *account = &sites_at(sites, site)->account;
    if (account->peak_number != sites->total.peak_number) {
        account->peak_number = sites->total.peak_number;
        account->peak_bytes = account->in_use.bytes;
    }
    return account;
}

static void add(struct heap_amount *sum, struct heap_amount amount)
{
    sum->bytes += amount.bytes;
    sum->objects += amount.objects;
}

void sites_count_allocation(struct sites *sites, uint32_t site, struct heap_amount amount)
{
    add(&sites_account(sites, site)->allocated, amount);
    add(&sites->total.allocated, amount);
    sites->samples++;
}

static void note_change(struct sites *sites, uint32_t site, struct heap_amount amount)
{
    heap_history_add(&sites->history, (struct heap_change){site, (int64_t)amount.bytes},
                     sites->count, sites->total.peak_bytes);
}

void sites_hold(struct sites *sites, uint32_t site, struct heap_amount amount)
{
    struct heap_account *total = &sites->total;
    add(&sites_account(sites, site)->in_use, amount);
    add(&total->in_use, amount);
    if (total->in_use.bytes > total->peak_bytes) {
        total->peak_bytes = total->in_use.bytes;
        total->peak_number++;
    }
    note_change(sites, site, amount);
}

void sites_release(struct sites *sites, uint32_t site, struct heap_amount amount)
{
    struct heap_amount negated = {-amount.bytes, -amount.objects};
    add(&sites_account(sites, site)->in_use, negated);
    add(&sites->total.in_use, negated);
    note_change(sites, site, negated);
}
