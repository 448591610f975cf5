#include "read/cpu/cpu_notes.h"

#include "format/attach_protocol.h"
#include "format/command_line.h"
#include "format/profile_format.h"
#include "profile/locks.h"
#include "read/addresses.h"
#include "read/cpu/causes.h"
#include "read/cpu/clocks.h"
#include "read/cpu/cpu_locks.h"
#include "read/cpu/cpu_timeline.h"
#include "read/cpu/process_labels.h"
#include "read/cpu/recorded_symbols.h"

#include <inttypes.h>

enum {
    CODE_MASK = 0xff, /* a state, a cut and a loss each have one byte */
    SCRIPT_POSITION_SHIFT = 32,
};

struct cpu_notes {
    Profile *profile;
    CpuTimeline *timeline;
    CpuLocks *locks; /* NULL unless the profile has the sample type for them */
    const char *name;
    StackBuilder stack;
    bool is_ours, is_wall;
    struct words status, run;
    GByteArray *names; /* the bytes of the FORMAT_NAMES notes */
    struct clock_evidence clock;
    struct words context; /* of the next sample; empty if it has none */
    struct lookup strings, script_frames;
    struct lookup threads, user_labels; /* struct label_set */
    struct lookup sample_labels;        /* struct sample_labels */
    struct lookup markers;              /* by struct cause */
    GArray *symbols;                    /* struct recorded_symbol */
};

/* The labels of all samples that share a thread, the user's labels, a state and a mode. */
struct sample_labels {
    const struct label_set *thread, *user;
    const char *state, *mode;
    const struct label_set *all;
};

CpuNotes *cpu_notes_new(Profile *profile, const char *name)
{
    CpuNotes *notes = g_new(CpuNotes, 1);
    *notes = (CpuNotes){.profile = profile, .name = name, .stack = {.profile = profile}};
    notes->symbols = g_array_new(false, false, sizeof(struct recorded_symbol));
    notes->names = g_byte_array_new();
    notes->timeline = cpu_timeline_new(profile);
    return notes;
}

void cpu_notes_free(CpuNotes *notes)
{
    stack_builder_deinit(&notes->stack);
    lookup_deinit(&notes->strings);
    lookup_deinit(&notes->script_frames);
    lookup_deinit(&notes->threads);
    lookup_deinit(&notes->user_labels);
    lookup_deinit(&notes->sample_labels);
    lookup_deinit(&notes->markers);
    g_array_unref(notes->symbols);
    g_byte_array_unref(notes->names);
    cpu_timeline_free(notes->timeline);
    g_clear_pointer(&notes->locks, cpu_locks_free);
    g_free(notes);
}

static const char *string_of(CpuNotes *notes, uint64_t id)
{
    const char *text = *lookup_number(&notes->strings, id);
    return text ? text : profile_intern(notes->profile, NULL);
}

static void read_process(CpuNotes *notes, const struct words *words)
{
    Profile *profile = notes->profile;
    if (!notes->is_ours && FIELD(words, format_process, version) > FORMAT_VERSION)
        warn_user("%s was written by a newer nprof; showing what this one understands",
                  notes->name);
    notes->is_ours = true;
    notes->is_wall = FIELD(words, format_process, measure) == FORMAT_MEASURE_WALL;
    profile->process_id = (int64_t)FIELD(words, format_process, process_id);
    profile->start_time = (int64_t)FIELD(words, format_process, start_time);
}

static void read_status(CpuNotes *notes, const struct words *words)
{
    notes->status = *words;
}

static void read_run(CpuNotes *notes, const struct words *words)
{
    notes->run = *words;
    notes->profile->is_block = FIELD(words, format_run, flags) & FORMAT_RUN_BLOCK;
    /* Release 0.1.0 wrote no such note, and did not look at locks. */
    Profile *profile = notes->profile;
    if (notes->is_wall && profile->sample_types->len == 2 && profile->period &&
        !profile->samples->len) {
        profile_add_sample_type(profile, TYPE_BLOCKING, "nanoseconds");
        notes->locks = cpu_locks_new(profile);
    }
}

static void read_names(CpuNotes *notes, const struct words *words)
{
    struct words bytes = *words;
    words_take(&bytes, WORD_INDEX(format_names, bytes));
    g_byte_array_append(notes->names, bytes.data,
                        MIN(FIELD(words, format_names, length), bytes.count * bytes.word_size));
}

static void read_string(CpuNotes *notes, const struct words *words)
{
    struct words bytes = *words;
    words_take(&bytes, WORD_INDEX(format_string, bytes));
    size_t length = MIN(FIELD(words, format_string, length), bytes.count * bytes.word_size);
    *lookup_number(&notes->strings, FIELD(words, format_string, id)) =
        (char *)profile_intern_bytes(notes->profile, (const char *)bytes.data, length);
}

static void read_comment(CpuNotes *notes, const struct words *words)
{
    g_ptr_array_add(notes->profile->comments,
                    (void *)string_of(notes, FIELD(words, format_comment, text)));
}

static void read_module(CpuNotes *notes, const struct words *words)
{
    struct mapping mapping = {
        .start = FIELD(words, format_module, start),
        .limit = FIELD(words, format_module, limit),
        .offset = FIELD(words, format_module, offset),
        .path = string_of(notes, FIELD(words, format_module, path)),
        .build_id = string_of(notes, FIELD(words, format_module, build_id)),
        .file_size = (int64_t)FIELD(words, format_module, file_size),
        .file_modified = (int64_t)FIELD(words, format_module, file_modified),
        .is_program = FIELD(words, format_module, flags) & FORMAT_MODULE_PROGRAM,
        .has_python = FIELD(words, format_module, flags) & FORMAT_MODULE_PYTHON,
    };
    /* Attaching loads the library from a memfd. With its usual name, it is known for ours. */
    if (g_str_has_prefix(mapping.path, "/memfd:" ATTACH_CONTROL_NAME " "))
        mapping.path = profile_intern(notes->profile, ATTACH_LIBRARY_PATH);
    profile_add_mapping(notes->profile, &mapping);
    clock_evidence_add_mapping(&notes->clock, &mapping);
}

static void read_symbol(CpuNotes *notes, const struct words *words)
{
    struct recorded_symbol symbol = {FIELD(words, format_symbol, start),
                                     FIELD(words, format_symbol, size),
                                     string_of(notes, FIELD(words, format_symbol, name))};
    g_array_append_val(notes->symbols, symbol);
}

static void read_thread(CpuNotes *notes, const struct words *words)
{
    struct label labels[2];
    size_t count = 0;
    const char *name = string_of(notes, FIELD(words, format_thread, name));
    int64_t thread_id = (int64_t)FIELD(words, format_thread, thread_id);
    if (*name)
        labels[count++] = (struct label){.key = LABEL_THREAD, .text = name};
    if (thread_id)
        labels[count++] = (struct label){.key = LABEL_THREAD_ID, .number = thread_id};
    *lookup_number(&notes->threads, FIELD(words, format_thread, id)) =
        (void *)profile_intern_labels(notes->profile, labels, count);
}

static void read_labels(CpuNotes *notes, const struct words *words)
{
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(struct label));
    for (size_t index = WORD_INDEX(format_labels, labels); index + 1 < words->count; index += 2) {
        struct label label = {
            .key = user_label_key(notes->profile, string_of(notes, words_at(words, index))),
            .text = string_of(notes, words_at(words, index + 1)),
        };
        g_array_append_val(labels, label);
    }
    *lookup_number(&notes->user_labels, FIELD(words, format_labels, id)) =
        (void *)profile_intern_labels(notes->profile, (struct label *)labels->data, labels->len);
}

static void read_script_frame(CpuNotes *notes, const struct words *words)
{
    /* With no system name, which Go pprof would take for C++ and strip "<module>" to nothing. */
    struct function function = {
        .name = string_of(notes, FIELD(words, format_script_frame, name)),
        .file = string_of(notes, FIELD(words, format_script_frame, file)),
        .start_line = (int64_t)FIELD(words, format_script_frame, first_line),
        .kind = FUNCTION_PYTHON,
    };
    if (!*function.file && *function.name == '[')
        function.kind = FUNCTION_MARKER;
    int64_t line = (int64_t)FIELD(words, format_script_frame, line);
    *lookup_number(&notes->script_frames, FIELD(words, format_script_frame, id)) =
        profile_add_named_location(notes->profile, &function, line);
}

static void read_lock(CpuNotes *notes, const struct words *words)
{
    if (notes->locks)
        cpu_locks_define(notes->locks, words, string_of(notes, FIELD(words, format_lock, path)));
}

static void read_context(CpuNotes *notes, const struct words *words)
{
    notes->context = *words;
}

static void (*const note_readers[])(CpuNotes *notes, const struct words *words) = {
    [FORMAT_PROCESS] = read_process,
    [FORMAT_STATUS] = read_status,
    [FORMAT_STRING] = read_string,
    [FORMAT_MODULE] = read_module,
    [FORMAT_THREAD] = read_thread,
    [FORMAT_LABELS] = read_labels,
    [FORMAT_SCRIPT_FRAME] = read_script_frame,
    [FORMAT_CONTEXT] = read_context,
    [FORMAT_SYMBOL] = read_symbol,
    [FORMAT_RUN] = read_run,
    [FORMAT_NAMES] = read_names,
    [FORMAT_COMMENT] = read_comment,
    [FORMAT_LOCK] = read_lock,
};

static bool sample_labels_match(const void *item, const void *key)
{
    return memcmp(item, key, offsetof(struct sample_labels, all)) == 0;
}

static const struct label_set *join_labels(Profile *profile, const struct sample_labels *parts)
{
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(struct label));
    if (parts->thread)
        g_array_append_vals(labels, parts->thread->labels, parts->thread->count);
    if (parts->user)
        g_array_append_vals(labels, parts->user->labels, parts->user->count);
    if (parts->state)
        g_array_append_vals(labels, &(struct label){.key = LABEL_STATE, .text = parts->state}, 1);
    if (parts->mode)
        g_array_append_vals(labels, &(struct label){.key = LABEL_CPU_MODE, .text = parts->mode}, 1);
    return profile_intern_labels(profile, (struct label *)labels->data, labels->len);
}

static uint64_t mode_of(const struct words *context)
{
    return FIELD(context, format_context, flags) >> FORMAT_MODE_SHIFT & CODE_MASK;
}

static const struct label_set *labels_of(CpuNotes *notes, const struct words *context)
{
    static const char *const states[] = {
        [FORMAT_STATE_RUNNING] = "running",
        [FORMAT_STATE_RUNNABLE] = "runnable",
        [FORMAT_STATE_WAITING] = "waiting",
    };
    static const char *const modes[] = {
        [FORMAT_MODE_USER] = "user", [FORMAT_MODE_KERNEL] = "kernel"};
    uint64_t mode = mode_of(context);
    uint64_t state = FIELD(context, format_context, flags) & CODE_MASK;
    struct sample_labels key = {
        .thread = *lookup_number(&notes->threads, FIELD(context, format_context, thread)),
        .user = *lookup_number(&notes->user_labels, FIELD(context, format_context, labels)),
        .state = notes->is_wall && state < G_N_ELEMENTS(states) ? states[state] : NULL,
        .mode = mode < G_N_ELEMENTS(modes) ? modes[mode] : NULL,
    };
    uint64_t hash = hash_bytes(0, &key, offsetof(struct sample_labels, all));
    void **place = lookup_place(&notes->sample_labels, hash, sample_labels_match, &key);
    if (!*place) {
        key.all = join_labels(notes->profile, &key);
        *place = memcpy(profile_allocate(notes->profile, sizeof key), &key, sizeof key);
    }
    return ((struct sample_labels *)*place)->all;
}

static void push_cause(CpuNotes *notes, const struct cause *cause, int64_t amount)
{
    if (amount)
        profile_add_loss(notes->profile, cause->description, amount);
    if (!cause->marker)
        return;
    void **place = lookup_number(&notes->markers, (uintptr_t)cause);
    if (!*place)
        *place = add_marker_location(notes->profile, cause->marker);
    stack_builder_push(&notes->stack, *place);
}

/* Pushes the script frames that go in front of the native frame at `position`. */
static void push_script_frames(CpuNotes *notes, struct words *frames, uint64_t position)
{
    while (frames->count > 0 && words_at(frames, 0) >> SCRIPT_POSITION_SHIFT <= position) {
        struct location *frame =
            *lookup_number(&notes->script_frames, (uint32_t)words_at(frames, 0));
        if (frame)
            stack_builder_push(&notes->stack, frame);
        words_take(frames, 1);
    }
}

bool cpu_notes_add_sample(CpuNotes *notes, struct words addresses, const int64_t *values,
                          GError **error)
{
    int64_t amount = values[notes->profile->default_sample_type];
    struct words context = notes->context, script_frames = context;
    notes->context.count = 0;
    if (context.count > 0)
        words_take(&script_frames, WORD_INDEX(format_context, script_frames));
    for (size_t index = 0; index < addresses.count; index++) {
        uint64_t address = words_at(&addresses, index);
        push_script_frames(notes, &script_frames, index);
        if (index > 0)
            stack_builder_push_address(&notes->stack, address - 1);
        else if (notes->is_ours && address - FORMAT_LOST_ADDRESS <= CODE_MASK)
            push_cause(notes, cause_of_loss(address - FORMAT_LOST_ADDRESS), amount);
        else
            stack_builder_push_address(&notes->stack, address);
    }
    push_script_frames(notes, &script_frames, UINT64_MAX);

    clock_evidence_add_sample(&notes->clock, words_at(&addresses, 0), mode_of(&context), amount);
    uint64_t cut = FIELD(&context, format_context, flags) >> FORMAT_CUT_SHIFT & CODE_MASK;
    if (cut != FORMAT_CUT_NONE)
        push_cause(notes, cause_of_cut(cut), amount);
    return stack_builder_add_sample(&notes->stack, labels_of(notes, &context), values, error);
}

/* `blocking` has no words, unless the record is such a note. */
static bool add_counted(CpuNotes *notes, uint64_t count, struct words addresses,
                        const struct words *blocking, GError **error)
{
    int64_t time;
    if (__builtin_mul_overflow(count, notes->profile->period, &time))
        return fail(error, "it is damaged: a stack has %" PRIu64 " samples", count);
    if (count == 0) {
        notes->context.count = 0;
        return true;
    }
    uint64_t flags = FIELD(&notes->context, format_context, flags);
    if (notes->locks)
        cpu_locks_begin_sample(notes->locks, flags, blocking, &notes->stack);
    int64_t values[] = {blocking->count ? 0 : (int64_t)count, blocking->count ? 0 : time, 0};
    if (!cpu_notes_add_sample(notes, addresses, values, error))
        return false;
    if (notes->locks)
        cpu_locks_end_sample(notes->locks, flags, blocking);
    return true;
}

bool cpu_notes_add_record(CpuNotes *notes, uint64_t count, struct words body, GError **error)
{
    cpu_timeline_see_record(notes->timeline, count, body);
    uint64_t tag = words_at(&body, 0);
    if (count == 0 && (tag & ~FORMAT_KIND_MASK) == FORMAT_TAG) {
        uint64_t kind = tag & FORMAT_KIND_MASK;
        words_take(&body, 1);
        if (kind == FORMAT_BLOCKING) {
            struct words note = words_take(&body, WORD_INDEX(format_blocking, addresses));
            return add_counted(notes, FIELD(&note, format_blocking, count), body, &note, error);
        }
        if (kind < G_N_ELEMENTS(note_readers) && note_readers[kind])
            note_readers[kind](notes, &body);
        return true;
    }
    return add_counted(notes, count, body, &(struct words){0}, error);
}

bool cpu_notes_finish(CpuNotes *notes)
{
    if (!notes->is_ours)
        return false;
    Profile *profile = notes->profile;
    if (notes->is_wall)
        g_array_index(profile->sample_types, struct value_type, 1).type =
            profile_intern(profile, "wall");
    profile->duration = (int64_t)FIELD(&notes->status, format_status, duration);
    const char *command = string_of(notes, FIELD(&notes->status, format_status, command));
    /* Release 0.1.0 wrote secrets as they were. A mask takes at most three times their room. */
    size_t capacity = 3 * strlen(command) + 1;
    g_autofree char *masked = g_malloc(capacity);
    command_line_mask(masked, capacity, &command, 1, ' ');
    profile->command = strstr(command, "***") ? command : profile_intern(profile, masked);
    describe_clock(profile, FIELD(&notes->status, format_status, clocks), notes->is_wall,
                   &notes->clock);
    cpu_timeline_finish(notes->timeline, &notes->strings);
    if (notes->locks)
        cpu_locks_finish(notes->locks);
    apply_recorded_symbols(profile, notes->symbols);
    struct words title = notes->run;
    words_take(&title, WORD_INDEX(format_run, title));
    label_process(profile, title.count ? profile_intern_bytes(
                                             profile, (const char *)title.data,
                                             MIN(title.count * title.word_size, FORMAT_TITLE_SIZE))
                                       : "");
    apply_recorded_names(profile, notes->names, notes->name);
    return true;
}
