#include "heap/sites/records.h"

#include <string.h>

enum {
    FILE_HEAD_WORDS = 5,
    RECORD_HEAD_WORDS = 2
};

bool records_next(const struct encoder *encoder, struct site_record *record)
{
    const uint64_t *words = record_table_words(&encoder->table);
    const uint64_t *head = record->body ? record->body + record->length : words + FILE_HEAD_WORDS;
    if (head >= words + encoder->table.length)
        return false;
    const uint64_t *body = head + RECORD_HEAD_WORDS;
    bool is_note = !head[0] && (body[0] & ~FORMAT_KIND_MASK) == FORMAT_TAG;
    *record =
        (struct site_record){body, head[1], is_note ? body[0] & FORMAT_KIND_MASK : 0, head[0]};
    return true;
}

/* A note's id is its position. */
static const void *note_of(const struct encoder *encoder, uint64_t id)
{
    return record_table_words(&encoder->table) + id;
}

/* If it has no padding, the note that uses it is still to come, and every note starts with 0. */
static const char *text_of(const struct encoder *encoder, uint64_t id)
{
    return ((const struct format_string *)note_of(encoder, id))->bytes;
}

static void copy_text(char *into, const char *text)
{
    memcpy(into, text, strlen(text) + 1);
}

static uint32_t decode_labels(const struct encoder *encoder, uint64_t id, struct label *labels)
{
    const struct format_labels *note = note_of(encoder, id);
    /* The record's length comes before its tag, and counts that and the id. */
    uint32_t count = (record_table_words(&encoder->table)[id - 2] - 2) / 2;
    for (uint32_t i = 0; i < count; i++) {
        copy_text(labels[i].key, text_of(encoder, note->labels[i].key));
        copy_text(labels[i].value, text_of(encoder, note->labels[i].value));
    }
    return count;
}

static struct script_frame decode_script_frame(const struct encoder *encoder, uint64_t word)
{
    const struct format_script_frame *note = note_of(encoder, (uint32_t)word);
    return (struct script_frame){
        .name = text_of(encoder, note->name),
        .file = text_of(encoder, note->file),
        .line = note->line,
        .first_line = note->first_line,
        .hash = note->id, /* it tells frames apart as well, and costs nothing */
        .position = word >> 32,
    };
}

const struct sample *records_decode(const struct encoder *encoder,
                                    const struct site_record *context,
                                    const struct site_record *stack, struct decoded_sample *space)
{
    const struct format_context *note = (const void *)(context->body + 1);
    const struct format_thread *thread = note_of(encoder, note->thread);
    space->sample = (struct sample){
        .frames = stack->body,
        .depth = stack->length,
        .script_frames = space->script_frames,
        .script_depth = context->body + context->length - note->script_frames,
        .cut = (uint8_t)(note->flags >> FORMAT_CUT_SHIFT), /* the heap has no other flags */
        .thread_id = (pid_t)thread->thread_id,
        .thread_name = text_of(encoder, thread->name),
        .labels = space->labels,
        .label_count = note->labels ? decode_labels(encoder, note->labels, space->labels) : 0,
    };
    for (uint32_t i = 0; i < space->sample.script_depth; i++)
        space->script_frames[i] = decode_script_frame(encoder, note->script_frames[i]);
    return &space->sample;
}
