#include "report/export/named_stacks.h"

#include "profile/lookup.h"
#include "report/printable.h"
#include "report/units.h"
#include "transform/aggregate.h"
#include "transform/own_code.h"

#include <math.h>
#include <string.h>

struct collector {
    Profile *profile;
    NamedStacks named;
    struct lookup frames, stacks;
    const char **files;                    /* by function, from before they were blanked */
    struct named_frame ***location_frames; /* by location: one for each line, the outermost first */
    GPtrArray *path;                       /* the current stack's frames */
    const struct label_set *thread;        /* and its thread */
};

static struct named_frame *name_frame(struct collector *collector, const struct location *location,
                                      const struct line *line)
{
    g_autofree char *raw_name = frame_name(location, line);
    g_autofree char *printable = printable_text(raw_name);
    const char *name = profile_intern(collector->profile, printable);
    void **place = lookup_number(&collector->frames, (uintptr_t)name);
    if (!*place) {
        struct named_frame *frame = profile_allocate(collector->profile, sizeof *frame);
        *frame = (struct named_frame){collector->named.frames->len,
                                      name,
                                      line ? collector->files[line->function->index] : "",
                                      line ? line->function->start_line : 0,
                                      line && line->function->kind == FUNCTION_PYTHON,
                                      location->mapping};
        g_ptr_array_add(collector->named.frames, frame);
        *place = frame;
    }
    return *place;
}

bool named_frame_is_system(const struct named_frame *frame)
{
    struct function function = {.name = frame->name,
                                .file = frame->file,
                                .kind = frame->is_python ? FUNCTION_PYTHON : FUNCTION_NATIVE};
    return is_system_frame(frame->mapping, &function);
}

static void push_location(struct collector *collector, const struct location *location)
{
    size_t count = MAX(location->line_count, 1);
    struct named_frame **frames = collector->location_frames[location->index];
    if (!frames) {
        frames = profile_allocate(collector->profile, count * sizeof(struct named_frame *));
        collector->location_frames[location->index] = frames;
        if (location->line_count == 0)
            frames[0] = name_frame(collector, location, NULL);
        for (size_t index = 0; index < location->line_count; index++)
            frames[index] = name_frame(collector, location, &location->lines[count - 1 - index]);
    }
    for (size_t index = 0; index < count; index++)
        g_ptr_array_add(collector->path, frames[index]);
}

static const struct label_set *thread_labels(Profile *profile, const struct label_set *labels)
{
    const char *process =
        label_set_find(labels, LABEL_PROCESS_ID) ? LABEL_PROCESS_ID : LABEL_WORKER;
    const char *const keys[] = {LABEL_THREAD, LABEL_THREAD_ID, LABEL_PROCESS, process};
    struct label found[G_N_ELEMENTS(keys)];
    size_t count = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(keys); index++)
        if (label_set_find(labels, keys[index]))
            found[count++] = *label_set_find(labels, keys[index]);
    return profile_intern_labels(profile, found, count);
}

static bool stack_matches(const void *item, const void *key)
{
    const struct named_stack *stack = item;
    const struct collector *collector = key;
    return stack->thread == collector->thread && stack->depth == collector->path->len &&
           memcmp(stack->frames, collector->path->pdata, stack->depth * sizeof(void *)) == 0;
}

static struct named_stack *current_stack(struct collector *collector)
{
    size_t size = collector->path->len * sizeof(void *);
    uint64_t hash = hash_bytes(hash_pointer(0, collector->thread), collector->path->pdata, size);
    void **place = lookup_place(&collector->stacks, hash, stack_matches, collector);
    if (!*place) {
        struct named_stack *stack = profile_allocate(collector->profile, sizeof *stack + size);
        stack->thread = collector->thread;
        stack->depth = collector->path->len;
        memcpy(stack->frames, collector->path->pdata, size);
        stack->index = collector->named.all->len;
        g_ptr_array_add(collector->named.all, stack);
        *place = stack;
    }
    return *place;
}

static void finish_values(NamedStacks *named, double ratio)
{
    for (size_t index = 0; index < named->all->len; index++) {
        struct named_stack *stack = named->all->pdata[index];
        stack->value = mean_value(stack->value, stack->divisor);
        if (ratio != 1)
            stack->value = llround((double)stack->value * ratio);
        if (stack->value)
            g_ptr_array_add(named->stacks, stack);
    }
}

static const char **list_files(const Profile *profile)
{
    const char **files = g_new(const char *, profile->functions->len);
    for (size_t index = 0; index < profile->functions->len; index++)
        files[index] = ((struct function *)profile->functions->pdata[index])->file;
    return files;
}

NamedStacks named_stacks_of(const struct report_request *request, bool by_thread)
{
    Profile *profile = request->profile;
    g_autofree const char **files = list_files(profile);
    aggregate_profile(profile, request->options->granularity, request->options->no_inlines);
    struct collector collector = {
        .profile = profile,
        .files = files,
        .named = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                  g_new(struct named_stack *, profile->samples->len)},
        .location_frames = g_new0(struct named_frame **, profile->locations->len),
        .path = g_ptr_array_sized_new(1),
        .thread = profile_intern_labels(profile, NULL, 0),
    };
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        g_ptr_array_set_size(collector.path, 0);
        for (size_t frame = sample->depth; frame-- > 0;)
            push_location(&collector, sample->frames[frame]);
        if (sample->depth == 0) /* neither format can hold a value with no frame */
            g_ptr_array_add(collector.path, name_frame(&collector, &(struct location){0}, NULL));
        if (by_thread)
            collector.thread = thread_labels(profile, sample->labels);
        struct named_stack *stack = collector.named.of_sample[index] = current_stack(&collector);
        stack->value += sample->values[request->sample_index];
        stack->divisor += sample_divisor(request, sample);
    }
    finish_values(&collector.named, value_format_of(request).ratio);

    lookup_deinit(&collector.frames);
    lookup_deinit(&collector.stacks);
    g_free(collector.location_frames);
    g_ptr_array_unref(collector.path);
    return collector.named;
}

void named_stacks_deinit(NamedStacks *named)
{
    g_ptr_array_unref(named->frames);
    g_ptr_array_unref(named->all);
    g_ptr_array_unref(named->stacks);
    g_free(named->of_sample);
}
