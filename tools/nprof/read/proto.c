#include "read/proto.h"

#include "profile/arena.h"
#include "profile/lookup.h"
#include "profile/profile.pb-c.h"
#include "read/cpu/causes.h"
#include "read/proto_messages.h"
#include "read/proto_timeline.h"

enum field_number {
    FIELD_SAMPLE_TYPE = 1,
    FIELD_SAMPLE = 2,
    FIELD_MAPPING = 3,
    FIELD_LOCATION = 4,
    FIELD_FUNCTION = 5,
    FIELD_STRING = 6,
    FIELD_PROCESS = 1011,
};

enum {
    /* Unpacking takes up to 50 times a message's size. The deepest stack needs a third of this. */
    MAX_MESSAGE_BYTES = 4 << 20,
    /* Merging compares each with each. Real profiles have up to ten. */
    MAX_SAMPLE_TYPES = 256,
    MAX_LOSS_CAUSES = 256,
    /* A file's entries may all be equal, so their number is trusted only this far. */
    MOST_RESERVED = 1 << 16,
};

/* Objects by id. Most writers count from 1, which needs no hashing. */
struct id_table {
    GPtrArray *in_order;
    struct lookup others;
};

struct proto_reader {
    struct source *source;
    Profile *profile;
    struct arena arena; /* holds one unpacked message */
    struct proto_scratch scratch;
    GPtrArray *strings;
    struct id_table mappings, functions, locations;
    GArray *scratch_labels;
    struct location *missing_location;
    struct proto_cursor timeline; /* from the first of its fields on */
    const char *damage;           /* the first fault found */
};

static void note_damage(struct proto_reader *reader, const char *damage)
{
    if (!reader->damage)
        reader->damage = damage;
}

/* In a cut file, what is missing came after the cut. */
static void note_missing(struct proto_reader *reader, const char *damage)
{
    if (!reader->source->is_cut)
        note_damage(reader, damage);
}

static inline void *id_find(struct id_table *table, uint64_t id)
{
    if (id - 1 < table->in_order->len)
        return table->in_order->pdata[id - 1];
    return table->others.count ? *lookup_number(&table->others, id) : NULL;
}

static void id_define(struct proto_reader *reader, struct id_table *table, uint64_t id,
                      void *object)
{
    if (id == 0 || id_find(table, id))
        note_damage(reader, "an id is 0 or used twice");
    else if (id == table->in_order->len + 1)
        g_ptr_array_add(table->in_order, object);
    else
        *lookup_number(&table->others, id) = object;
}

static void id_table_deinit(struct id_table *table)
{
    g_ptr_array_unref(table->in_order);
    lookup_deinit(&table->others);
}

static const char *string_at(struct proto_reader *reader, uint64_t index)
{
    if (index < reader->strings->len)
        return reader->strings->pdata[index];
    note_missing(reader, "a string is missing");
    return profile_intern(reader->profile, NULL);
}

static void *allocate(void *arena, size_t size)
{
    return arena_allocate(arena, size);
}

static void free_nothing(G_GNUC_UNUSED void *arena, G_GNUC_UNUSED void *object)
{
}

static bool check_size(struct proto_reader *reader, struct proto_cursor bytes)
{
    bool fits = bytes.end - bytes.next <= MAX_MESSAGE_BYTES;
    if (!fits)
        note_damage(reader, "a record is larger than the limit of 4 MiB");
    return fits;
}

/* The result lasts until the next call. NULL if the message is malformed. */
static void *unpack(struct proto_reader *reader, const ProtobufCMessageDescriptor *descriptor,
                    struct proto_cursor bytes)
{
    arena_reset(&reader->arena);
    ProtobufCAllocator allocator = {allocate, free_nothing, &reader->arena};
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.end - bytes.next, bytes.next);
}

static bool read_mapping(struct proto_reader *reader, struct proto_cursor bytes)
{
    const Wire__Mapping *message = unpack(reader, &wire__mapping__descriptor, bytes);
    if (!message)
        return false;
    g_autofree char *build_id = g_ascii_strdown(string_at(reader, message->build_id), -1);
    struct mapping mapping = {
        .start = message->memory_start,
        .limit = message->memory_limit,
        .offset = message->file_offset,
        .path = string_at(reader, message->filename),
        .build_id = build_id,
        .file_size = message->file_size,
        .file_modified = message->file_modified,
        .is_program = message->is_program,
        .has_python = message->has_python,
        .has_functions = message->has_functions,
        .has_files = message->has_filenames,
        .has_lines = message->has_line_numbers,
        .has_inlined_frames = message->has_inline_frames,
    };
    id_define(reader, &reader->mappings, message->id,
              profile_add_mapping(reader->profile, &mapping));
    return true;
}

static bool read_function(struct proto_reader *reader, struct proto_cursor bytes)
{
    struct function_message message;
    if (!decode_function(bytes, &message))
        return false;
    struct function function = {
        .name = string_at(reader, message.name),
        .system_name = string_at(reader, message.system_name),
        .file = string_at(reader, message.file),
        .start_line = (int64_t)message.start_line,
        .kind = message.kind <= FUNCTION_MARKER ? message.kind : FUNCTION_NATIVE,
    };
    if (message.name < reader->strings->len)
        id_define(reader, &reader->functions, message.id,
                  profile_find_or_add_function(reader->profile, &function));
    return true;
}

static bool read_location(struct proto_reader *reader, struct proto_cursor bytes)
{
    struct location_message message;
    if (!decode_location(bytes, &reader->scratch, &message))
        return false;
    struct mapping *mapping = id_find(&reader->mappings, message.mapping_id);
    struct location *location = profile_add_location(reader->profile, mapping, message.address);
    location->is_folded = message.is_folded;
    id_define(reader, &reader->locations, message.id, location);

    location->lines = profile_allocate(reader->profile, message.line_count * sizeof(struct line));
    for (size_t index = 0; index < message.line_count; index++) {
        const struct line_message *line = &message.lines[index];
        struct function *function = id_find(&reader->functions, line->function_id);
        if (function)
            location->lines[location->line_count++] =
                (struct line){function, (int64_t)line->number, (int64_t)line->column};
        else if (line->function_id)
            note_missing(reader, "a function is missing");
    }
    return true;
}

static bool read_process(struct proto_reader *reader, struct proto_cursor bytes)
{
    const Wire__Process *message = unpack(reader, &wire__process__descriptor, bytes);
    if (message)
        profile_add_process(reader->profile,
                            &(struct process){message->id, string_at(reader, message->name),
                                              string_at(reader, message->command)});
    return message != NULL;
}

static const struct label_set *read_labels(struct proto_reader *reader,
                                           const struct sample_message *message)
{
    if (reader->scratch_labels->len < message->label_count)
        g_array_set_size(reader->scratch_labels, message->label_count);
    struct label *labels = (struct label *)reader->scratch_labels->data;
    size_t count = 0;
    for (size_t index = 0; index < message->label_count; index++) {
        const struct label_message *label = &message->labels[index];
        const char *key = string_at(reader, label->key);
        if (label->text || label->is_empty_text)
            labels[count++] = (struct label){.key = key, .text = string_at(reader, label->text)};
        else if (label->number || label->unit) /* as in pprof, a bare 0 is no label */
            labels[count++] = (struct label){.key = key,
                                             .number = (int64_t)label->number,
                                             .unit = string_at(reader, label->unit)};
    }
    return profile_intern_labels(reader->profile, labels, count);
}

static struct location *missing_location(struct proto_reader *reader)
{
    note_missing(reader, "a location is missing");
    if (!reader->missing_location)
        reader->missing_location = add_marker_location(reader->profile, "[lost: file cut short]");
    return reader->missing_location;
}

static bool read_sample(struct proto_reader *reader, struct proto_cursor bytes)
{
    struct sample_message message;
    if (!decode_sample(bytes, &reader->scratch, &message))
        return false;
    if (message.value_count != reader->profile->sample_types->len) {
        note_damage(reader, "a sample does not have one value for each sample type");
        return false;
    }
    if (message.location_count > READ_MAX_DEPTH) {
        note_damage(reader, "a stack is deeper than the limit");
        return false;
    }
    const struct label_set *labels = read_labels(reader, &message);
    struct location **frames = profile_add_blank_sample(reader->profile, message.location_count,
                                                        labels, (const int64_t *)message.values);
    for (size_t index = 0; index < message.location_count; index++)
        frames[index] =
            id_find(&reader->locations, message.location_ids[index]) ?: missing_location(reader);
    return true;
}

static void read_sample_types(struct proto_reader *reader, const Wire__Profile *message)
{
    Profile *profile = reader->profile;
    const char *wanted = string_at(reader, message->default_sample_type);
    profile->default_sample_type = message->n_sample_type - 1;
    for (size_t index = 0; index < message->n_sample_type; index++) {
        const char *type = string_at(reader, message->sample_type[index]->type);
        if (*wanted && type == wanted)
            profile->default_sample_type = index;
        profile_add_sample_type(profile, type,
                                string_at(reader, message->sample_type[index]->unit));
    }
}

static void read_header(struct proto_reader *reader, struct proto_cursor bytes)
{
    Profile *profile = reader->profile;
    const Wire__Profile *message =
        check_size(reader, bytes) ? unpack(reader, &wire__profile__descriptor, bytes) : NULL;
    if (!message) {
        note_damage(reader, "a record is malformed");
        return;
    }
    if (message->n_sample_type == 0)
        note_damage(reader, "it has no sample types");
    if (message->n_sample_type > MAX_SAMPLE_TYPES || message->n_loss > MAX_LOSS_CAUSES)
        note_damage(reader, "it is past the limit of 256 sample types or causes of loss");
    if (reader->damage)
        return;
    read_sample_types(reader, message);
    if (message->period_type) {
        profile->period_type.type = string_at(reader, message->period_type->type);
        profile->period_type.unit = string_at(reader, message->period_type->unit);
    }
    profile->period = message->period;
    profile->start_time = message->time_nanos;
    profile->duration = message->duration_nanos;
    profile->drop_frames = string_at(reader, message->drop_frames);
    profile->keep_frames = string_at(reader, message->keep_frames);
    profile->command = string_at(reader, message->command);
    profile->doc_url = string_at(reader, message->doc_url);
    profile->clock = string_at(reader, message->clock);
    profile->process_id = message->process_id;
    profile->is_block = message->is_block;
    for (size_t index = 0; index < message->n_comment; index++)
        g_ptr_array_add(profile->comments, (char *)string_at(reader, message->comment[index]));
    for (size_t index = 0; index < message->n_loss; index++)
        profile_add_loss(profile, string_at(reader, message->loss[index]->cause),
                         message->loss[index]->value);
}

static bool read_string(struct proto_reader *reader, struct proto_cursor bytes)
{
    size_t size = bytes.end - bytes.next;
    if (reader->strings->len == 0 && size > 0)
        note_damage(reader, "its first string is not empty");
    const char *text = profile_intern_bytes(reader->profile, (const char *)bytes.next, size);
    g_ptr_array_add(reader->strings, (char *)text);
    return true;
}

/* The part of the file that holds all entries of one table, and perhaps other fields. */
struct extent {
    struct proto_cursor fields;
    size_t count;
};

/* Where a table's field has its extent. No field has the number 0. */
static size_t extent_index(uint64_t field)
{
    return field == FIELD_PROCESS ? 0 : field;
}

/* `read_entry` returns false if the entry is malformed. */
static void read_table(struct proto_reader *reader, const struct extent *extents,
                       enum field_number number,
                       bool (*read_entry)(struct proto_reader *, struct proto_cursor))
{
    struct proto_cursor cursor = extents[extent_index(number)].fields;
    struct proto_field field;
    while (!reader->damage && proto_next_field(&cursor, &field) == PROTO_FIELD) {
        struct proto_cursor bytes = proto_contents(&field);
        if (field.number == number && (number == FIELD_STRING || check_size(reader, bytes)) &&
            !read_entry(reader, bytes))
            note_damage(reader, "a record is malformed");
    }
}

/* Finds each table's extent, and gathers the other fields in `header`. */
static void survey(struct proto_reader *reader, struct extent *extents, GByteArray *header)
{
    struct source *source = reader->source;
    struct proto_cursor cursor = {source->data, source->data + source->size};
    struct proto_field field;
    enum proto_step step;
    while ((step = proto_next_field(&cursor, &field)) == PROTO_FIELD) {
        size_t index = extent_index(field.number);
        if (field.number != FIELD_SAMPLE_TYPE && index <= FIELD_STRING) {
            if (!field.is_delimited)
                note_damage(reader, "a record is malformed");
            extents[index].fields =
                (struct proto_cursor){extents[index].fields.next ?: field.start, cursor.next};
            extents[index].count++;
        } else if (is_timeline_field(&field)) {
            if (!reader->timeline.next)
                reader->timeline = (struct proto_cursor){field.start, cursor.end};
        } else if (header->len <= MAX_MESSAGE_BYTES) {
            g_byte_array_append(header, field.start, cursor.next - field.start);
        }
    }
    if (step == PROTO_INVALID)
        note_damage(reader, "a record is malformed");
    /* Every whole profile has the empty string, and most writers put the strings last. */
    source->is_cut |= step == PROTO_CUT || extents[FIELD_STRING].count == 0;
}

static void read_fields(struct proto_reader *reader)
{
    struct extent extents[FIELD_STRING + 1] = {0};
    g_autoptr(GByteArray) header = g_byte_array_new();
    survey(reader, extents, header);
    profile_reserve(reader->profile, MIN(extents[FIELD_STRING].count, MOST_RESERVED),
                    MIN(extents[FIELD_FUNCTION].count, MOST_RESERVED));

    /* In the order in which they refer to each other; a file may have any. */
    read_table(reader, extents, FIELD_STRING, read_string);
    read_header(reader, (struct proto_cursor){header->data, header->data + header->len});
    read_table(reader, extents, FIELD_MAPPING, read_mapping);
    read_table(reader, extents, FIELD_FUNCTION, read_function);
    read_table(reader, extents, FIELD_LOCATION, read_location);
    read_table(reader, extents, FIELD_SAMPLE, read_sample);
    read_table(reader, extents, FIELD_PROCESS, read_process);
}

static void mark_program(Profile *profile)
{
    for (size_t index = 0; index < profile->mappings->len; index++)
        if (((struct mapping *)profile->mappings->pdata[index])->is_program)
            return;
    if (profile->mappings->len > 0)
        ((struct mapping *)profile->mappings->pdata[0])->is_program = true;
}

bool proto_recognize(struct source *source)
{
    /* The format has no magic number, but every profile has a sample type: two small numbers. */
    struct proto_cursor cursor = {source->data, source->data + source->size};
    struct proto_field field;
    while (proto_next_field(&cursor, &field) == PROTO_FIELD) {
        if (field.number != FIELD_SAMPLE_TYPE || !field.is_delimited)
            continue;
        cursor = proto_contents(&field);
        while (proto_next_field(&cursor, &field) == PROTO_FIELD)
            if (field.is_delimited || field.number > wire__value_type__descriptor.n_fields + 1)
                return false;
        return cursor.next == cursor.end;
    }
    return false;
}

bool proto_read(struct source *source, Profile *profile, GError **error)
{
    struct proto_reader reader = {
        .source = source,
        .profile = profile,
        .strings = g_ptr_array_new(),
        .mappings.in_order = g_ptr_array_new(),
        .functions.in_order = g_ptr_array_new(),
        .locations.in_order = g_ptr_array_new(),
        .scratch_labels = g_array_new(false, false, sizeof(struct label)),
    };
    read_fields(&reader);
    mark_program(profile);
    if (!reader.damage)
        proto_read_timeline(profile, reader.timeline, reader.strings);

    arena_deinit(&reader.arena);
    g_ptr_array_unref(reader.strings);
    id_table_deinit(&reader.mappings);
    id_table_deinit(&reader.functions);
    id_table_deinit(&reader.locations);
    g_free(reader.scratch.data);
    g_array_unref(reader.scratch_labels);
    return !reader.damage || fail(error, "this profile.proto cannot be read: %s", reader.damage);
}
