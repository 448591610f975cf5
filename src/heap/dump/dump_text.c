#include "heap/dump/dump_text.h"

#include "base/kernel/system.h"
#include "base/text.h"
#include "heap/allocators/resident.h"
#include "heap/sites/records.h"
#include "heap/sites/tables.h"
#include "record/file/maps_text.h"

enum {
    NOTE_WORDS_PER_LINE = 1024,
    CHANGES_PER_LINE = 512,
    LONGEST_WORD = 20, /* with its prefix */
    LONGEST_FIXED_TEXT = 512
};

static void add_amount(struct text *text, struct heap_amount amount)
{
    text_add_decimal(text, whole_objects(amount));
    text_add(text, ": ");
    text_add_decimal(text, amount.bytes);
}

static void add_counts(struct text *text, const struct heap_account *account)
{
    add_amount(text, account->in_use);
    text_add(text, " [");
    add_amount(text, account->allocated);
    text_add(text, "] @");
}

static void add_fact(struct text *text, const char *name, uint64_t value)
{
    if (!value)
        return;
    text_add(text, "# ", name, " ");
    text_add_decimal(text, value);
    text_add(text, "\n");
}

/* Both pprofs would scale a sampled profile by each stack's mean size, which is biased where sizes
 * differ. So the amounts are estimates already, and the kind is the one that is not scaled. */
static void add_header(struct text *text, const struct heap_profile *profile,
                       struct resident_size resident)
{
    text_add(text, "heap profile: ");
    add_counts(text, &profile->sites.total);
    text_add(text, " heapprofile\n");
    add_fact(text, "nprof sample_bytes", profile->options.sample_bytes);
    add_fact(text, "unfollowed_bytes", profile->sites.unfollowed_bytes);
    add_fact(text, "only_mappings", profile->options.sees_only_mappings);
    add_fact(text, "resident_bytes", resident.total);
    add_fact(text, "resident_file_bytes", resident.files);
}

static void add_note(struct text *text, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i % NOTE_WORDS_PER_LINE == 0)
            text_add(text, i ? "\n" : "", count - i > NOTE_WORDS_PER_LINE ? "# part" : "# note");
        text_add_bytes(text, " ", 1);
        text_add_hexadecimal(text, words[i], 1);
    }
    text_add(text, "\n");
}

static void add_site(struct text *text, struct sites *sites, uint32_t site, const uint64_t *frames,
                     size_t depth)
{
    const struct heap_account *account = sites_account(sites, site);
    if (!account->allocated.objects && !account->in_use.objects && !account->peak_bytes)
        return;
    add_fact(text, "site", site + 1);
    add_fact(text, "peak", account->peak_bytes);
    add_counts(text, account);
    /* In this format the leaf is a return address too. */
    for (size_t i = 0; i < depth; i++) {
        text_add_bytes(text, " 0x", 3);
        text_add_hexadecimal(text, frames[i] + (i == 0), 1);
    }
    text_add(text, "\n");
}

static bool make_room(struct buffer *buffer, struct text *text, size_t words)
{
    if (!buffer_reserve(buffer, text->length + LONGEST_FIXED_TEXT + words * LONGEST_WORD))
        return false;
    text->data = buffer->data;
    text->capacity = buffer->capacity;
    return true;
}

static void add_resident(struct text *text, int64_t time, uint64_t bytes)
{
    text_add(text, "# resident_at ");
    text_add_decimal(text, time / MICROSECOND);
    text_add(text, " ");
    text_add_decimal(text, bytes);
    text_add(text, "\n");
}

static void add_changes(struct text *text, int64_t time, const struct heap_change *changes,
                        size_t count)
{
    text_add(text, "# changes_at ");
    text_add_decimal(text, time / MICROSECOND);
    for (const struct heap_change *change = changes; change < changes + count; change++) {
        text_add_bytes(text, " ", 1);
        text_add_decimal(text, change->site + 1);
        text_add_bytes(text, change->bytes < 0 ? "-" : "+", 1);
        text_add_decimal(text, change->bytes < 0 ? -change->bytes : change->bytes);
    }
    text_add(text, "\n");
}

static bool add_history(struct buffer *buffer, struct text *text,
                        const struct heap_history *history, int64_t duration, uint64_t resident)
{
    const struct heap_change *changes = history->changes.data;
    for (size_t index = 0; index < history->point_count; index++) {
        const struct heap_point *point = heap_history_point(history, index);
        size_t first = heap_history_first_change(history, index);
        if (!make_room(buffer, text, 2 * (point->change_limit - first)))
            return false;
        if (point->resident)
            add_resident(text, point->resident_time, point->resident);
        for (size_t left; (left = point->change_limit - first); first += left) {
            left = left < CHANGES_PER_LINE ? left : CHANGES_PER_LINE;
            add_changes(text, point->time, changes + first, left);
        }
    }
    add_resident(text, duration, resident);
    return true;
}

/* Both tables describe the process and its modules, which a dump must do once. */
static bool add_records(struct buffer *buffer, struct text *text, struct sites *sites,
                        const struct encoder *encoder, bool with_modules)
{
    bool is_permanent = encoder == &sites->permanent;
    for (struct site_record record = {0}; records_next(encoder, &record);) {
        if (!make_room(buffer, text, record.length))
            return false;
        bool describes_process = record.kind == FORMAT_PROCESS || record.kind == FORMAT_STATUS ||
                                 record.kind == FORMAT_RUN;
        if (record.number)
            add_site(text, sites, record.number - 1, record.body, record.length);
        else if (record.kind == FORMAT_MODULE ? with_modules
                                              : record.kind && (is_permanent || !describes_process))
            add_note(text, record.body, record.length);
    }
    return true;
}

size_t dump_text_write(struct buffer *buffer, struct heap_profile *profile)
{
    struct sites *sites = &profile->sites;
    tables_sweep(sites);
    struct encoder *encoder = &sites->permanent, *temporary = sites_temporary(sites);
    const struct encoder *modules =
        temporary && temporary->objects_described > encoder->objects_described ? temporary
                                                                               : encoder;
    encoder_note_title(encoder);
    uint64_t *words = record_table_words(&encoder->table);
    struct format_status *status = (struct format_status *)(words + encoder->status_position);
    status->duration = time_now(CLOCK_MONOTONIC) - sites->started_at;

    struct text text = {0};
    if (!make_room(buffer, &text, 0))
        return 0;
    struct resident_size resident = resident_size_read();
    add_header(&text, profile, resident);
    /* Scrapers rely on the permanent sites' coming first, and always in the same order. */
    if (!add_records(buffer, &text, sites, encoder, modules == encoder) ||
        (temporary && !add_records(buffer, &text, sites, temporary, modules == temporary)) ||
        !add_history(buffer, &text, &sites->history, (int64_t)status->duration, resident.total))
        return 0;
    text_add(&text, "\nMAPPED_LIBRARIES:\n");
    return maps_text_write(buffer, text.length, modules->objects_described);
}
