#include "record/record_table.h"

#include "base/hash.h"
#include "base/hot.h"

struct slot {
    uint32_t hash, position;
};

enum {
    WORDS_PER_PAGE = SMALL_PAGE / sizeof(uint64_t),
    /* Many processes end with a few records, and should touch one page. */
    FIRST_SLOT_COUNT = SMALL_PAGE / sizeof(struct slot),
    SECOND_SLOT_COUNT = 8192
};

HOT uint64_t *record_table_draft(struct record_table *table, size_t length)
{
    if (!buffer_reserve(&table->image, (table->length + length) * sizeof(uint64_t)))
        return NULL;
    return record_table_words(table) + table->length;
}

static void insert(struct slot *slots, size_t count, struct slot slot)
{
    size_t place = slot.hash & (count - 1);
    while (slots[place].position)
        place = (place + 1) & (count - 1);
    slots[place] = slot;
}

RARE static bool enlarge_index(struct record_table *table)
{
    size_t old = table->slot_count;
    size_t count = !old ? FIRST_SLOT_COUNT : old < SECOND_SLOT_COUNT ? SECOND_SLOT_COUNT : 2 * old;
    struct buffer larger = {0};
    if (!buffer_reserve(&larger, count * sizeof(struct slot)))
        return false;
    memory_populate(larger.data, count * sizeof(struct slot));
    const struct slot *slots = table->index.data;
    for (size_t i = 0; i < old; i++)
        if (slots[i].position)
            insert(larger.data, count, slots[i]);
    buffer_deinit(&table->index);
    table->index = larger;
    table->slot_count = count;
    return true;
}

static size_t find(struct record_table *table, uint32_t hash, size_t length, size_t variable)
{
    uint64_t *words = record_table_words(table), *draft = words + table->length;
    const struct slot *slots = table->index.data;
    size_t mask = table->slot_count - 1;
    for (size_t place = hash & mask; slots && slots[place].position; place = (place + 1) & mask) {
        if (slots[place].hash != hash)
            continue;
        const uint64_t *known = words + slots[place].position;
        draft[variable] = known[variable];
        uint64_t differences = 0;
        for (size_t i = 0; i < length; i++)
            differences |= known[i] ^ draft[i];
        if (!differences)
            return slots[place].position + variable;
    }
    return 0;
}

HOT size_t record_table_intern(struct record_table *table, size_t length, size_t variable,
                               bool may_add)
{
    uint64_t *draft = record_table_words(table) + table->length;
    draft[variable] = 0;
    uint32_t hash = hash_words(length, draft, length);
    size_t found = find(table, hash, length, variable);
    if (found || !may_add || table->length + length > table->max_length ||
        (table->indexed >= table->slot_count / 2 && !enlarge_index(table)))
        return found;

    draft[variable] = 0;
    insert(table->index.data, table->slot_count, (struct slot){hash, table->length});
    table->indexed++;
    record_table_append(table, length);
    return table->length - length + variable;
}

void record_table_append(struct record_table *table, size_t length)
{
    table->length += length;
}

HOT static void note_change_in_page(struct record_table *table, struct span change)
{
    for (struct span *span = table->changed; span < table->changed + table->changed_count; span++)
        if (span->first / WORDS_PER_PAGE == change.first / WORDS_PER_PAGE) {
            span->first = change.first < span->first ? change.first : span->first;
            span->limit = change.limit > span->limit ? change.limit : span->limit;
            return;
        }
    if (table->changed_count < MAX_CHANGED_SPANS)
        table->changed[table->changed_count++] = change;
    else
        table->changes_overflowed = true;
}

HOT void record_table_note_change(struct record_table *table, size_t first, size_t limit)
{
    for (size_t end; first < limit && first < table->copied; first = end) {
        end = round_up(first + 1, WORDS_PER_PAGE);
        note_change_in_page(table, (struct span){first, end < limit ? end : limit});
    }
}

HOT void record_table_set(struct record_table *table, size_t position, uint64_t value)
{
    uint64_t *word = record_table_words(table) + position;
    if (*word != value)
        record_table_note_change(table, position, position + 1);
    *word = value;
}

void record_table_deinit(struct record_table *table)
{
    buffer_deinit(&table->image);
    buffer_deinit(&table->index);
}
