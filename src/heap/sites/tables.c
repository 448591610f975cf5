#include "heap/sites/tables.h"

#include "heap/sites/records.h"

/* Each time that permanent sites fill their room again, a new one must have allocated 8 times as
 * much, counting from the mean between samples. So they level off, and heavy ones still get in. */
enum {
    BITS_PER_FILLING = 3,
    MOST_FILLINGS = 11
};
_Static_assert(MOST_SAMPLE_BYTES <= UINT64_MAX >> BITS_PER_FILLING * MOST_FILLINGS, "it must fit");

#define NO_SITE UINT32_MAX

/* A sweep replaces it by a new one. */
struct temporary_table {
    struct encoder encoder; /* first, as sites_temporary takes it to be */
    struct reduced_sample reduced;
    struct decoded_sample decoded;
};

static size_t bytes_in(const struct encoder *encoder)
{
    return encoder->table.length * sizeof(uint64_t);
}

static uint32_t find_in(struct sites *sites, struct encoder *encoder, const struct sample *sample)
{
    size_t position = encoder_find_count(encoder, sample);
    uint64_t *number = record_table_words(&encoder->table) + position;
    if (position && !*number)
        *number = sites_add(sites);
    return position && *number ? *number - 1 : NO_SITE;
}

static uint32_t find_permanent(struct sites *sites, const struct sample *sample, enum detail detail,
                               bool may_add)
{
    struct encoder *encoder = &sites->permanent;
    size_t before = bytes_in(encoder);
    encoder->takes_new_records = may_add;
    uint32_t site = find_in(sites, encoder, sample);
    encoder->takes_new_records = true;
    sites->permanent_bytes[detail] += bytes_in(encoder) - before;
    return site;
}

static uint32_t find_temporary(struct sites *sites, const struct sample *sample)
{
    struct encoder *encoder = sites_temporary(sites);
    size_t before = bytes_in(encoder);
    uint32_t site = find_in(sites, encoder, sample);
    /* A full table must be swept in time too. */
    sites->bytes_until_sweep -=
        site == NO_SITE ? sample->depth * sizeof *sample->frames : bytes_in(encoder) - before;
    return site;
}

static uint64_t least_to_be_permanent(const struct sites *sites, enum detail detail)
{
    uint64_t fillings = sites->permanent_bytes[detail] / sites->limits.site_room;
    if (fillings > MOST_FILLINGS)
        return UINT64_MAX;
    return fillings ? sites->limits.sample_bytes << BITS_PER_FILLING * fillings : 0;
}

static bool is_idle(struct sites *sites, uint32_t site)
{
    const struct heap_account *account = sites_account(sites, site);
    return !account->in_use.objects && !account->peak_bytes;
}

static void hand_over_history(struct sites *sites)
{
    struct heap_change *changes = sites->history.changes.data;
    size_t limit = heap_history_first_change(&sites->history, sites->history.point_count);
    for (size_t i = 0; i < limit; i++)
        if (is_idle(sites, changes[i].site))
            changes[i].site = sites_at(sites, changes[i].site)->counted_at;
}

static bool copy_holders(struct sites *sites, struct temporary_table *into)
{
    const struct encoder *from = sites_temporary(sites);
    struct encoder *encoder = &into->encoder;
    /* A quota that ran out would make two sites one. */
    encoder->thread_ids = SIZE_MAX;
    for (struct site_record record = {0}, last = {0}; records_next(from, &record); last = record) {
        if (!record.number || is_idle(sites, record.number - 1))
            continue;
        size_t position =
            encoder_find_count(encoder, records_decode(from, &last, &record, &into->decoded));
        if (!position)
            return false;
        record_table_words(&encoder->table)[position] = record.number;
    }
    encoder->thread_ids = MAX_THREAD_IDS;
    return true;
}

static void remove_idle(struct sites *sites)
{
    for (struct site_record record = {0}; records_next(sites_temporary(sites), &record);)
        if (record.number && is_idle(sites, record.number - 1))
            sites_remove(sites, record.number - 1);
}

static void free_table(struct buffer *table)
{
    if (table->data)
        record_table_deinit(&((struct temporary_table *)table->data)->encoder.table);
    buffer_deinit(table);
}

static void renew_temporary_table(struct sites *sites)
{
    struct buffer fresh = {0}, *old = &sites->temporary;
    /* A dump leaves out its notes of the process. But it has its strings, and the command's id
     * must mean the same as in the permanent table. */
    if (!buffer_reserve(&fresh, sizeof(struct temporary_table)) ||
        !sites_init_table(sites, fresh.data, &(struct format_process){0}) ||
        (old->data && !copy_holders(sites, fresh.data))) {
        free_table(&fresh);
        return;
    }
    if (old->data)
        remove_idle(sites);
    free_table(old);
    *old = fresh;
}

/* A sweep costs what it keeps, so the table may double before the next, but not fill up. */
static void sweep(struct sites *sites)
{
    hand_over_history(sites);
    renew_temporary_table(sites);
    const struct encoder *encoder = sites_temporary(sites);
    sites->bytes_until_sweep = 0;
    if (encoder) {
        size_t used = bytes_in(encoder), whole = encoder->table.max_length * sizeof(uint64_t);
        size_t spare = whole > used ? (whole - used) / 2 : 0;
        sites->bytes_until_sweep = sites->limits.site_room + (used < spare ? used : spare);
    }
}

void tables_sweep(struct sites *sites)
{
    if (sites_temporary(sites))
        sweep(sites);
}

/* Returns the permanent site, if the sample has one or has now earned it. Sets `temporary` if it
 * had none, and there was room. */
static uint32_t try_detail(struct sites *sites, const struct sample *whole, enum detail detail,
                           uint64_t bytes, uint32_t *temporary)
{
    struct temporary_table *table = sites->temporary.data;
    const struct sample *sample = detail_reduce(whole, detail, &table->reduced);
    uint64_t least = least_to_be_permanent(sites, detail);
    uint32_t site = find_permanent(sites, sample, detail, bytes >= least);
    if (site != NO_SITE || (*temporary = find_temporary(sites, sample)) == NO_SITE)
        return site;
    return (sites_at(sites, *temporary)->bytes_counted_elsewhere += bytes) >= least
               ? find_permanent(sites, sample, detail, true)
               : NO_SITE;
}

static uint32_t count(struct sites *sites, uint32_t site, struct heap_amount amount)
{
    site = site == NO_SITE ? SITE_LOST : site;
    sites_count_allocation(sites, site, amount);
    return site;
}

uint32_t tables_allocate(struct sites *sites, const struct sample *sample,
                         struct heap_amount amount)
{
    if (least_to_be_permanent(sites, DETAIL_ALL) && sites->bytes_until_sweep <= 0)
        sweep(sites);
    if (!sites_temporary(sites))
        return tables_allocate_permanently(sites, sample, amount);

    uint32_t temporary = NO_SITE, unused;
    uint32_t permanent = try_detail(sites, sample, DETAIL_ALL, amount.bytes, &temporary);
    uint32_t holder = permanent == NO_SITE ? temporary : permanent;
    for (enum detail detail = DETAIL_STACK; permanent == NO_SITE && detail < DETAIL_COUNT; detail++)
        permanent = try_detail(sites, sample, detail, amount.bytes, &unused);
    permanent = count(sites, permanent, amount);
    if (temporary != NO_SITE)
        sites_at(sites, temporary)->counted_at = permanent;
    return holder == NO_SITE ? permanent : holder;
}

uint32_t tables_allocate_permanently(struct sites *sites, const struct sample *sample,
                                     struct heap_amount amount)
{
    return count(sites, find_permanent(sites, sample, DETAIL_ALL, true), amount);
}
