#include "read/perf/tasks.h"

#include "profile/search.h"

enum {
    MAX_REGIONS = 1 << 16 /* the usual vm.max_map_count, which counts data too */
};

static void free_process(void *pointer)
{
    struct task_process *process = pointer;
    g_array_unref(process->regions);
    g_free(process);
}

struct tasks tasks_start(Profile *profile)
{
    return (struct tasks){.profile = profile,
                          .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                          .build_ids = g_hash_table_new(NULL, NULL),
                          .kernel_symbol = ""};
}

void tasks_deinit(struct tasks *tasks)
{
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_hash_table_unref(tasks->build_ids);
    lookup_deinit(&tasks->mappings);
    lookup_deinit(&tasks->locations);
}

static struct task_process *find_process(struct tasks *tasks, uint32_t id)
{
    struct task_process *process = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(id));
    if (!process) {
        process = g_new(struct task_process, 1);
        *process =
            (struct task_process){g_array_new(false, false, sizeof(struct region)),
                                  profile_intern(tasks->profile, id ? "" : "swapper"), false};
        g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(id), process);
    }
    return process;
}

struct task *tasks_find(struct tasks *tasks, uint32_t process_id, uint32_t id)
{
    struct task *task = g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(id));
    if (!task)
        g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(id), task = g_new0(struct task, 1));
    if (!task->process || task->thread.process_id != (int32_t)process_id) {
        task->process = find_process(tasks, process_id);
        task->thread = (struct perf_thread){
            .process_id = (int32_t)process_id, .id = (int32_t)id, .name = task->process->name};
    }
    if (task->thread.process_name != task->process->name) {
        task->thread.process_name = task->process->name;
        task->thread.labels[0] = task->thread.labels[1] = NULL;
    }
    return task;
}

static void replace_regions(struct task_process *process, GArray *regions)
{
    g_array_unref(process->regions);
    process->regions = regions;
}

void tasks_name(struct tasks *tasks, struct task *task, const char *name, bool has_executed)
{
    task->thread.name = profile_intern(tasks->profile, name);
    task->thread.labels[0] = task->thread.labels[1] = NULL;
    if (has_executed || (!*task->process->name && task->thread.id == task->thread.process_id))
        task->process->name = task->thread.name;
    if (has_executed) {
        replace_regions(task->process, g_array_new(false, false, sizeof(struct region)));
        task->process->has_program = false;
    }
}

static bool is_same_mapping(const void *item, const void *key)
{
    const struct mapping *a = item, *b = key;
    return a->path == b->path && a->build_id == b->build_id && a->offset == b->offset &&
           a->limit - a->start == b->limit - b->start && a->process_id == b->process_id &&
           (!a->process_id || a->start == b->start);
}

static struct mapping *intern_mapping(struct tasks *tasks, const struct task *task,
                                      struct mapping wanted)
{
    /* Generated code is named by its own process's perf map. */
    if (g_str_has_prefix(wanted.path, "//anon") || g_str_has_prefix(wanted.path, "/memfd:") ||
        (wanted.path[0] == '[' && !g_str_equal(wanted.path, "[vdso]")))
        wanted.process_id = task->thread.process_id;
    if (!*wanted.build_id)
        wanted.build_id = g_hash_table_lookup(tasks->build_ids, wanted.path) ?: wanted.build_id;
    uint64_t hash =
        hash_word(hash_pointer(wanted.offset, wanted.path), wanted.limit - wanted.start);
    void **place =
        lookup_place(&tasks->mappings, wanted.process_id ? hash_word(hash, wanted.start) : hash,
                     is_same_mapping, &wanted);
    if (!*place)
        *place = profile_add_mapping(tasks->profile, &wanted);
    return *place;
}

/* How many of the regions end at or below the address. */
static size_t count_below(const GArray *regions, uint64_t address)
{
    const struct region *all = (struct region *)regions->data;
    return regions->len ? count_addresses_up_to(&all->limit, regions->len, sizeof *all, address)
                        : 0;
}

bool tasks_map(struct tasks *tasks, struct task *task, const struct mapping *mapping)
{
    GArray *regions = task->process->regions;
    if (mapping->limit <= mapping->start || regions->len >= MAX_REGIONS)
        return regions->len < MAX_REGIONS;
    struct mapping *shared = intern_mapping(tasks, task, *mapping);
    if (!task->process->has_program && !shared->process_id)
        task->process->has_program = shared->is_program = true;

    /* It takes the place of what it overlaps, but for their ends. */
    struct region pieces[3], *all = (struct region *)regions->data;
    size_t count = 0, first = count_below(regions, mapping->start), limit = first;
    while (limit < regions->len && all[limit].start < mapping->limit)
        limit++;
    if (first < limit && all[first].start < mapping->start) {
        pieces[count] = all[first];
        pieces[count++].limit = mapping->start;
    }
    pieces[count++] =
        (struct region){mapping->start, mapping->limit, shared, shared->start - mapping->start};
    if (first < limit && all[limit - 1].limit > mapping->limit) {
        pieces[count] = all[limit - 1];
        pieces[count++].start = mapping->limit;
    }
    if (first < limit)
        g_array_remove_range(regions, first, limit - first);
    g_array_insert_vals(regions, first, pieces, count);
    return true;
}

void tasks_fork(struct tasks *tasks, const struct task *parent, uint32_t process_id, uint32_t id,
                bool copies_memory)
{
    const char *name = parent->thread.name;
    const struct task_process *from = parent->process;
    struct task *child = tasks_find(tasks, process_id, id);
    if (!copies_memory)
        return;
    tasks_name(tasks, child, name, false);
    if (child->process != from) {
        replace_regions(child->process, g_array_copy(from->regions));
        child->process->name = from->name;
        child->process->has_program = from->has_program;
    }
}

static bool is_same_location(const void *item, const void *key)
{
    const struct location *a = item, *b = key;
    return a->mapping == b->mapping && a->address == b->address;
}

static struct location *locate(struct tasks *tasks, struct mapping *mapping, uint64_t address)
{
    void **place = lookup_place(&tasks->locations, hash_pointer(address, mapping), is_same_location,
                                &(struct location){.mapping = mapping, .address = address});
    if (!*place)
        *place = profile_add_location(tasks->profile, mapping, address);
    return *place;
}

struct location *tasks_locate(struct tasks *tasks, const struct task *task, uint64_t address)
{
    const GArray *regions = task->process->regions;
    size_t index = count_below(regions, address);
    const struct region *region =
        index < regions->len ? &g_array_index(regions, struct region, index) : NULL;
    return region && region->start <= address
               ? locate(tasks, region->mapping, address + region->shift)
               : NULL;
}

static struct mapping *kernel_mapping(struct tasks *tasks)
{
    struct mapping kernel = {
        .start = UINT64_C(1) << 63, .limit = UINT64_MAX, .path = PERF_KERNEL_PATH};
    if (!tasks->kernel)
        tasks->kernel = profile_add_mapping(tasks->profile, &kernel);
    return tasks->kernel;
}

struct location *tasks_locate_in_kernel(struct tasks *tasks, uint64_t address)
{
    return locate(tasks, kernel_mapping(tasks), address);
}

/* A wrapper's program comes first in the file, so the one with the most locations is taken. */
static void put_program_first(Profile *profile)
{
    struct mapping **mappings = (struct mapping **)profile->mappings->pdata;
    g_autofree size_t *counts = g_new0(size_t, profile->mappings->len);
    for (size_t index = 0; index < profile->locations->len; index++) {
        const struct mapping *mapping =
            ((struct location *)profile->locations->pdata[index])->mapping;
        if (mapping)
            counts[mapping->index] += mapping->is_program;
    }
    size_t best = 0;
    for (size_t index = 0; index < profile->mappings->len; index++)
        best = counts[index] > counts[best] ? index : best;
    for (size_t index = 0; index < profile->mappings->len; index++)
        mappings[index]->is_program &= counts[index] > 0 || index == best;
    struct mapping *program = mappings[best];
    (mappings[best] = mappings[0])->index = best;
    (mappings[0] = program)->index = 0;
}

void tasks_finish(struct tasks *tasks)
{
    Profile *profile = tasks->profile;
    for (size_t index = 0; index < profile->mappings->len; index++) {
        struct mapping *mapping = profile->mappings->pdata[index];
        if (!*mapping->build_id && mapping != tasks->kernel)
            mapping->build_id =
                g_hash_table_lookup(tasks->build_ids, mapping->path) ?: mapping->build_id;
    }
    if (profile->mappings->len)
        put_program_first(profile);
}
