#include "read/heap/heap_notes.h"

#include "format/heap_format.h"
#include "read/cpu/cpu_notes.h"
#include "read/heap/heap_arenas.h"
#include "read/heap/heap_history.h"
#include "read/heap/heap_resident.h"
#include "read/heap/heap_samples.h"
#include "read/text/maps.h"

static const char signature[] = "# nprof sample_bytes";

/* Besides those that pprof knows: functions that only pass a size on. */
static const char allocator_functions[] =
    "(__libc_)?reallocarray|std::(__1::)?(__new_allocator|allocator|allocator_traits)::allocate"
    "|std::_Vector_base::_M_allocate|std::__1::__libcpp_(allocate|operator_new)"
    /* An allocator in the program reports from deep inside itself. */
    "|(je_)?(malloc_default|hook_invoke_(alloc|expand)|arena_ralloc|large_ralloc)|[mrx]allocx"
    "|aligned_alloc|newImpl|fallback_?[a-zA-Z]*[Ii]mpl|do_r(e)?alloc\\w*|MallocHook::.*|tc_new\\w*";

typedef struct dump_reader {
    Profile *profile;
    CpuNotes *notes;
    GArray *words;  /* of the note or the stack that is being read */
    int64_t peak;   /* of the next sample */
    GArray *arenas; /* struct recorded_arena */
    int64_t site;   /* of the next sample */
    struct history_reader history;
    struct resident_account resident;
} DumpReader;

static void dump_reader_deinit(DumpReader *reader)
{
    cpu_notes_free(reader->notes);
    g_array_unref(reader->words);
    g_array_unref(reader->arenas);
    history_reader_deinit(&reader->history);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DumpReader, dump_reader_deinit)

bool heap_notes_recognize(struct line_reader lines)
{
    struct text line;
    return line_reader_next(&lines, &line) && text_take(&line, signature);
}

static bool add_words(DumpReader *reader, struct text line)
{
    for (uint64_t word;
         reader->words->len <= READ_MAX_DEPTH && text_take_hexadecimal(&line, &word);) {
        word = GUINT64_TO_LE(word); /* the order of a string's bytes */
        g_array_append_val(reader->words, word);
    }
    return text_length(text_trim(line)) == 0;
}

/* They last until the next are added. */
static struct words take_words(DumpReader *reader)
{
    struct words words = {(const uint8_t *)reader->words->data, reader->words->len,
                          sizeof(uint64_t), G_BYTE_ORDER == G_BIG_ENDIAN};
    g_array_set_size(reader->words, 0);
    return words;
}

static void add_note(DumpReader *reader)
{
    struct words note = take_words(reader);
    size_t size = note.count * note.word_size;
    if (size)
        note.data = memcpy(profile_allocate(reader->profile, size), note.data, size);
    cpu_notes_add_record(reader->notes, 0, note, NULL);
}

static void warn_of_gap(DumpReader *reader, const char *name, const char *gap)
{
    warn_user("%s %s", name, gap);
    g_autofree char *comment = g_strconcat("This profile ", gap, NULL);
    g_ptr_array_add(reader->profile->comments, (void *)profile_intern(reader->profile, comment));
}

/* Returns false if it is one of ours, and damaged. */
static bool read_comment(DumpReader *reader, struct text line, const char *name)
{
    int64_t number;
    if (text_take(&line, "# part "))
        return add_words(reader, line);
    if (text_take(&line, "# note ")) {
        bool is_sound = add_words(reader, line);
        add_note(reader);
        return is_sound;
    }
    history_reader_see_comment(&reader->history, line);
    if (text_take(&line, "# site "))
        return text_take_decimal(&line, &reader->site);
    if (text_take(&line, "# peak "))
        return text_take_decimal(&line, &reader->peak);
    if (text_take(&line, signature))
        return text_take_decimal(&line, &reader->profile->period) && reader->profile->period > 0;
    if (text_take(&line, "# resident_bytes "))
        return text_take_decimal(&line, &reader->resident.total);
    if (text_take(&line, "# resident_file_bytes "))
        return text_take_decimal(&line, &reader->resident.files);
    if (text_take(&line, "# only_mappings "))
        warn_of_gap(reader, name, "has no stacks for malloc, which was part of the program");
    if (text_take(&line, "# unfollowed_bytes ") && text_take_decimal(&line, &number)) {
        g_autofree char *size = g_format_size_full(number, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *gap = g_strdup_printf(
            "leaves %s of allocations out of what is in use, since a table was full; raise "
            "NPROF_MAX_SIZE or NPROF_HEAP_SAMPLE_BYTES",
            size);
        warn_of_gap(reader, name, gap);
    }
    return true;
}

static bool add_sample(DumpReader *reader, const struct heap_counts *counts, GError **error)
{
    /* A time profile's leaf is not a return address. */
    uint64_t *leaf = &g_array_index(reader->words, uint64_t, 0);
    *leaf = GUINT64_TO_LE(GUINT64_FROM_LE(*leaf) - 1);
    int64_t values[] = {counts->allocated.objects, counts->allocated.bytes, counts->in_use.objects,
                        counts->in_use.bytes, reader->peak};
    reader->peak = 0;
    if (GUINT64_FROM_LE(*leaf) == FORMAT_ARENA_ADDRESS && reader->words->len == 2) {
        struct recorded_arena arena = {.caller = GUINT64_FROM_LE(leaf[1]) - 1,
                                       .site = reader->site};
        memcpy(arena.values, values, sizeof arena.values);
        g_array_append_val(reader->arenas, arena);
        take_words(reader);
        return true;
    }
    history_reader_add_site(&reader->history, reader->site, reader->profile->samples->len);
    return cpu_notes_add_sample(reader->notes, take_words(reader), values, error);
}

static void finish(DumpReader *reader)
{
    Profile *profile = reader->profile;
    cpu_notes_finish(reader->notes);
    g_autofree char *sampling =
        g_strdup_printf("allocations, sampled every %" G_GINT64_FORMAT " bytes", profile->period);
    profile->clock = profile_intern(profile, profile->period > 1 ? sampling : "every allocation");
    assign_mappings(profile);
    for (size_t index = 0; index < reader->arenas->len; index++)
        history_reader_add_site(&reader->history,
                                g_array_index(reader->arenas, struct recorded_arena, index).site,
                                profile->samples->len + index);
    add_arena_samples(profile, reader->arenas);
    note_resident_memory(profile, reader->resident);
    history_reader_finish(&reader->history, profile);
}

bool heap_notes_read(struct line_reader *lines, Profile *profile, GError **error)
{
    heap_start_profile(profile, NULL, 1, allocator_functions);
    profile_add_sample_type(profile, "peak_space", "bytes");
    g_auto(DumpReader)
        reader = {.profile = profile,
                  .notes = cpu_notes_new(profile, lines->source->name),
                  .words = g_array_new(false, false, sizeof(uint64_t)),
                  .arenas = g_array_new(false, false, sizeof(struct recorded_arena))};
    struct text line = {0};
    while (line_reader_next(lines, &line) && !maps_is_heading(line) && !lines->is_unfinished) {
        struct heap_counts counts;
        if (*line.next == '#') {
            if (!read_comment(&reader, line, lines->source->name))
                return line_reader_reject(lines, "a note of a heap dump", error);
        } else if (!heap_take_counts(&line, &counts) || !text_take(&line, "@") ||
                   !add_words(&reader, line) || !reader.words->len) {
            return line_reader_reject(lines, "a heap sample", error);
        } else if (!add_sample(&reader, &counts, error)) {
            return false;
        }
    }
    lines->source->is_cut |= !maps_is_heading(line);
    finish(&reader);
    return true;
}
