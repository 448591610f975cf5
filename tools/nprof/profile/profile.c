#include "profile/profile.h"

#include "profile/arena.h"
#include "profile/lookup.h"
#include "profile/timeline.h"

#include <string.h>

enum {
    RECENT_STRINGS = 1024
}; /* small enough to stay in the processor's nearest cache */

struct profile_storage {
    struct arena arena;
    struct lookup strings, functions, label_sets;
    struct lookup processes; /* their indices plus 1 */
    /* By address. Callers often pass what is interned already, and a long name that many samples
     * share must not be read again for each. */
    const char *recent_strings[RECENT_STRINGS];
    GArray *label_scratch; /* struct label */
};

static const char empty_string[] = "";
static const struct label_set no_labels;

Profile *profile_new(void)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .sample_types = g_array_new(false, false, sizeof(struct value_type)),
        .samples = g_array_new(false, false, sizeof(struct sample)),
        .mappings = g_ptr_array_new(),
        .locations = g_ptr_array_new(),
        .functions = g_ptr_array_new(),
        .period_type = {empty_string, empty_string},
        .command = empty_string,
        .clock = empty_string,
        .doc_url = empty_string,
        .losses = g_array_new(false, false, sizeof(struct loss)),
        .comments = g_ptr_array_new(),
        .processes = g_array_new(false, false, sizeof(struct process)),
        .drop_frames = empty_string,
        .keep_frames = empty_string,
        .storage = g_new0(struct profile_storage, 1),
    };
    profile->storage->label_scratch = g_array_new(false, false, sizeof(struct label));
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->sample_types);
    g_array_unref(profile->samples);
    g_ptr_array_unref(profile->mappings);
    g_ptr_array_unref(profile->locations);
    g_ptr_array_unref(profile->functions);
    g_array_unref(profile->losses);
    g_ptr_array_unref(profile->comments);
    g_array_unref(profile->processes);
    lookup_deinit(&profile->storage->processes);
    timeline_free(profile->timeline);
    arena_deinit(&profile->storage->arena);
    lookup_deinit(&profile->storage->strings);
    lookup_deinit(&profile->storage->functions);
    lookup_deinit(&profile->storage->label_sets);
    g_array_unref(profile->storage->label_scratch);
    g_free(profile->storage);
    g_free(profile);
}

void profile_reserve(Profile *profile, size_t strings, size_t functions)
{
    lookup_reserve(&profile->storage->strings, strings);
    lookup_reserve(&profile->storage->functions, functions);
}

void *profile_allocate(Profile *profile, size_t size)
{
    return memset(arena_allocate(&profile->storage->arena, size), 0, size);
}

static void *keep_copy(Profile *profile, const void *object, size_t size)
{
    void *copy = arena_allocate(&profile->storage->arena, size);
    return size ? memcpy(copy, object, size) : copy;
}

struct string_key {
    const char *text;
    size_t length;
};

static bool string_matches(const void *item, const void *key)
{
    const char *text = item;
    const struct string_key *wanted = key;
    return strncmp(text, wanted->text, wanted->length) == 0 && text[wanted->length] == '\0';
}

static const char **recent_string(Profile *profile, const char *text)
{
    return &profile->storage->recent_strings[hash_pointer(0, text) % RECENT_STRINGS];
}

const char *profile_intern_bytes(Profile *profile, const char *text, size_t length)
{
    struct string_key key = {text, length ? strnlen(text, length) : 0};
    if (key.length == 0)
        return empty_string;
    void **place = lookup_place(&profile->storage->strings, hash_bytes(0, text, key.length),
                                string_matches, &key);
    if (!*place) {
        *place = arena_allocate(&profile->storage->arena, key.length + 1);
        *(char *)mempcpy(*place, text, key.length) = '\0';
    }
    return *recent_string(profile, *place) = *place;
}

const char *profile_intern(Profile *profile, const char *text)
{
    if (!text || !*text)
        return empty_string;
    if (*recent_string(profile, text) == text)
        return text;
    return profile_intern_bytes(profile, text, strlen(text));
}

void profile_add_sample_type(Profile *profile, const char *type, const char *unit)
{
    struct value_type added = {profile_intern(profile, type), profile_intern(profile, unit)};
    g_array_append_val(profile->sample_types, added);
}

struct mapping *profile_add_mapping(Profile *profile, const struct mapping *mapping)
{
    struct mapping *added = keep_copy(profile, mapping, sizeof *mapping);
    added->index = profile->mappings->len;
    added->path = profile_intern(profile, mapping->path);
    added->build_id = profile_intern(profile, mapping->build_id);
    added->found_path = profile_intern(profile, mapping->found_path);
    g_ptr_array_add(profile->mappings, added);
    return added;
}

bool mapping_is_interpreter(const struct mapping *mapping)
{
    if (!mapping->has_python)
        return false;
    g_autofree char *name = g_path_get_basename(mapping->path);
    return strstr(name, "python");
}

struct location *profile_add_location(Profile *profile, struct mapping *mapping, uint64_t address)
{
    struct location *added = arena_allocate(&profile->storage->arena, sizeof *added);
    *added =
        (struct location){.index = profile->locations->len, .mapping = mapping, .address = address};
    g_ptr_array_add(profile->locations, added);
    return added;
}

void profile_set_lines(Profile *profile, struct location *location, const struct line *lines,
                       size_t count)
{
    location->lines = keep_copy(profile, lines, count * sizeof *lines);
    location->line_count = count;
}

struct location *profile_add_named_location(Profile *profile, const struct function *function,
                                            int64_t line_number)
{
    struct location *location = profile_add_location(profile, NULL, 0);
    struct line line = {profile_intern_function(profile, function), line_number, 0};
    profile_set_lines(profile, location, &line, 1);
    return location;
}

void profile_copy_lines(Profile *profile, struct location *location, const struct location *other)
{
    profile_set_lines(profile, location, other->lines, other->line_count);
    for (size_t index = 0; index < location->line_count; index++)
        location->lines[index].function =
            profile_intern_function(profile, other->lines[index].function);
}

struct location **profile_add_blank_sample(Profile *profile, size_t depth,
                                           const struct label_set *labels, const int64_t *values)
{
    struct sample sample = {
        .depth = depth,
        .frames = arena_allocate(&profile->storage->arena, depth * sizeof(struct location *)),
        .labels = labels ? labels : &no_labels,
        .values = keep_copy(profile, values, profile->sample_types->len * sizeof *values),
    };
    g_array_append_val(profile->samples, sample);
    return sample.frames;
}

void profile_add_sample(Profile *profile, struct location *const *frames, size_t depth,
                        const struct label_set *labels, const int64_t *values)
{
    struct location **copy = profile_add_blank_sample(profile, depth, labels, values);
    if (depth)
        memcpy(copy, frames, depth * sizeof(struct location *));
}

void profile_add_loss(Profile *profile, const char *cause, int64_t value)
{
    struct loss added = {profile_intern(profile, cause), value};
    for (size_t index = 0; index < profile->losses->len; index++) {
        struct loss *loss = &g_array_index(profile->losses, struct loss, index);
        if (loss->cause == added.cause) {
            loss->value = add_saturating(loss->value, value);
            return;
        }
    }
    g_array_append_val(profile->losses, added);
}

static bool function_matches(const void *item, const void *key)
{
    const struct function *left = item, *right = key;
    return left->name == right->name && left->system_name == right->system_name &&
           left->file == right->file && left->start_line == right->start_line &&
           left->kind == right->kind;
}

struct function *profile_find_or_add_function(Profile *profile, const struct function *function)
{
    struct function key = *function;
    key.index = profile->functions->len;
    uint64_t hash = hash_pointer(hash_pointer(0, key.name), key.system_name);
    hash = hash_word(hash_pointer(hash, key.file), key.start_line);
    void **place = lookup_place(&profile->storage->functions, hash, function_matches, &key);
    if (!*place) {
        *place = keep_copy(profile, &key, sizeof key);
        g_ptr_array_add(profile->functions, *place);
    }
    return *place;
}

struct function *profile_intern_function(Profile *profile, const struct function *function)
{
    struct function key = *function;
    key.name = profile_intern(profile, function->name);
    key.system_name = function->system_name == function->name
                          ? key.name
                          : profile_intern(profile, function->system_name);
    key.file = profile_intern(profile, function->file);
    return profile_find_or_add_function(profile, &key);
}

static int compare_label_keys(const void *left, const void *right)
{
    return strcmp(((const struct label *)left)->key, ((const struct label *)right)->key);
}

static bool label_set_matches(const void *item, const void *key)
{
    const struct label_set *set = item;
    const GArray *labels = key;
    return set->count == labels->len &&
           memcmp(set->labels, labels->data, set->count * sizeof(struct label)) == 0;
}

const struct label_set *profile_intern_labels(Profile *profile, const struct label *labels,
                                              size_t count)
{
    if (count == 0)
        return &no_labels;
    GArray *sorted = g_array_set_size(profile->storage->label_scratch, count);
    for (size_t index = 0; index < count; index++) {
        const struct label *label = &labels[index];
        g_array_index(sorted, struct label, index) = (struct label){
            .key = profile_intern(profile, label->key),
            .text = label->text ? profile_intern(profile, label->text) : NULL,
            .number = label->number,
            .unit = profile_intern(profile, label->unit),
        };
    }
    g_array_sort(sorted, compare_label_keys); /* stable: one key's values keep their order */

    size_t size = count * sizeof(struct label);
    void **place = lookup_place(&profile->storage->label_sets, hash_bytes(0, sorted->data, size),
                                label_set_matches, sorted);
    if (!*place) {
        struct label_set *set = profile_allocate(profile, sizeof *set + size);
        set->count = count;
        memcpy(set->labels, sorted->data, size);
        *place = set;
    }
    return *place;
}

bool profile_is_difference(const Profile *profile)
{
    for (size_t index = 0; index < profile->samples->len; index++)
        for (size_t type = 0; type < profile->sample_types->len; type++)
            if (profile_sample(profile, index)->values[type] < 0)
                return true;
    return false;
}

const struct label *label_set_find(const struct label_set *labels, const char *key)
{
    for (size_t index = 0; index < labels->count; index++)
        if (strcmp(labels->labels[index].key, key) == 0)
            return &labels->labels[index];
    return NULL;
}

static void **process_place(const Profile *profile, int64_t id, const char *name)
{
    return lookup_number(&profile->storage->processes, hash_pointer(hash_word(0, id), name));
}

void profile_add_process(Profile *profile, const struct process *process)
{
    struct process added = {process->id, profile_intern(profile, process->name),
                            profile_intern(profile, process->command)};
    void **place = process_place(profile, added.id, added.name);
    if (!*place)
        *place = GSIZE_TO_POINTER(g_array_append_val(profile->processes, added)->len);
}

const struct process *profile_find_process(const Profile *profile, const struct label_set *labels)
{
    const struct label *id = label_set_find(labels, LABEL_PROCESS_ID);
    const struct label *name = label_set_find(labels, LABEL_PROCESS);
    size_t number =
        id && name ? GPOINTER_TO_SIZE(*process_place(profile, id->number, name->text)) : 0;
    return number ? &g_array_index(profile->processes, struct process, number - 1) : NULL;
}
