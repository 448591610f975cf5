#include "read/proto_messages.h"

#include <glib.h>

/* The field numbers of profile/profile.proto. Those of a message that holds only numbers run from
 * 1, and nprof's own field, if there is one, is the last member of its struct. */
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING_ID = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LOCATION_IS_FOLDED = 5,
    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    NPROF_FIELD = 1000,
};

enum {
    SMALLEST_MESSAGE = 2 /* a tag and a length */
};

static void *reserve(struct proto_scratch *scratch, size_t size)
{
    if (size >= scratch->capacity) {
        g_free(scratch->data);
        scratch->capacity = 2 * size + 1;
        scratch->data = g_malloc(scratch->capacity);
    }
    return scratch->data;
}

/* Stores fields 1 to `count` in `numbers`, which must be zeros, and then nprof's own field. */
static inline bool decode_numbers(struct proto_cursor bytes, uint64_t *numbers, size_t count)
{
    struct proto_field field;
    while (proto_next_field(&bytes, &field) == PROTO_FIELD) {
        if (field.number > count && field.number != NPROF_FIELD)
            continue;
        if (!field.is_varint)
            return false;
        numbers[field.number == NPROF_FIELD ? count : field.number - 1] = field.value;
    }
    return bytes.next == bytes.end;
}

bool decode_function(struct proto_cursor bytes, struct function_message *function)
{
    uint64_t numbers[6] = {0};
    bool is_sound = decode_numbers(bytes, numbers, G_N_ELEMENTS(numbers) - 1);
    *function = (struct function_message){numbers[0], numbers[1], numbers[2],
                                          numbers[3], numbers[4], numbers[5]};
    return is_sound;
}

static bool decode_line(const struct proto_field *field, struct line_message *line)
{
    uint64_t numbers[4] = {0};
    bool is_sound = decode_numbers(proto_contents(field), numbers, G_N_ELEMENTS(numbers) - 1);
    *line = (struct line_message){numbers[0], numbers[1], numbers[2]};
    return is_sound;
}

static bool decode_label(const struct proto_field *field, struct label_message *label)
{
    uint64_t numbers[5] = {0};
    bool is_sound = decode_numbers(proto_contents(field), numbers, G_N_ELEMENTS(numbers) - 1);
    *label = (struct label_message){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
    return is_sound;
}

bool decode_location(struct proto_cursor bytes, struct proto_scratch *scratch,
                     struct location_message *location)
{
    size_t most_lines = (bytes.end - bytes.next) / SMALLEST_MESSAGE;
    *location =
        (struct location_message){.lines = reserve(scratch, most_lines * sizeof *location->lines)};
    struct proto_field field;
    while (proto_next_field(&bytes, &field) == PROTO_FIELD) {
        if (field.number == LOCATION_LINE) {
            if (!field.is_delimited ||
                !decode_line(&field, &location->lines[location->line_count++]))
                return false;
        } else if (field.number <= LOCATION_IS_FOLDED && !field.is_varint) {
            return false;
        } else if (field.number == LOCATION_ID) {
            location->id = field.value;
        } else if (field.number == LOCATION_MAPPING_ID) {
            location->mapping_id = field.value;
        } else if (field.number == LOCATION_ADDRESS) {
            location->address = field.value;
        } else if (field.number == LOCATION_IS_FOLDED) {
            location->is_folded = field.value;
        }
    }
    return bytes.next == bytes.end;
}

/* A repeated field of numbers may be packed or not. */
static inline bool append_numbers(const struct proto_field *field, uint64_t *numbers, size_t *count)
{
    if (field->is_varint)
        numbers[(*count)++] = field->value;
    if (!field->is_delimited)
        return field->is_varint;
    size_t next = *count;
    for (struct proto_cursor packed = proto_contents(field); packed.next != packed.end;)
        if (proto_take_varint(&packed, &numbers[next++]) != PROTO_FIELD)
            return false;
    *count = next;
    return true;
}

bool decode_sample(struct proto_cursor bytes, struct proto_scratch *scratch,
                   struct sample_message *sample)
{
    size_t most_numbers = bytes.end - bytes.next, most_labels = most_numbers / SMALLEST_MESSAGE;
    uint64_t *numbers =
        reserve(scratch, 2 * most_numbers * sizeof *numbers + most_labels * sizeof *sample->labels);
    *sample = (struct sample_message){.location_ids = numbers,
                                      .values = numbers + most_numbers,
                                      .labels = (void *)(numbers + 2 * most_numbers)};
    struct proto_field field;
    bool is_sound = true;
    while (is_sound && proto_next_field(&bytes, &field) == PROTO_FIELD) {
        if (field.number == SAMPLE_LOCATION_ID)
            is_sound = append_numbers(&field, sample->location_ids, &sample->location_count);
        else if (field.number == SAMPLE_VALUE)
            is_sound = append_numbers(&field, sample->values, &sample->value_count);
        else if (field.number == SAMPLE_LABEL)
            is_sound =
                field.is_delimited && decode_label(&field, &sample->labels[sample->label_count++]);
    }
    return is_sound && bytes.next == bytes.end;
}
