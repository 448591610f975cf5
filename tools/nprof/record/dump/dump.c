#include "record/dump/dump.h"

#include "read/addresses.h"
#include "record/dump/capture.h"
#include "record/dump/python/reader.h"
#include "record/dump/waits.h"
#include "record/target/image_symbols.h"
#include "symbolize/symbolize.h"
#include "transform/interpreter.h"

static void add_mapping(Dump *dump, const struct image *image)
{
    struct mapping mapping = image->code;
    mapping.limit = image->limit;
    /* A deleted file is known only by the link that we have opened. */
    bool is_by_link = !image->is_copy && g_str_has_suffix(image->path, DELETED_SUFFIX);
    mapping.path = is_by_link ? image->file->path : image->path;
    mapping.build_id = image->file->build_id;
    mapping.is_program = image->is_program;
    profile_add_mapping(dump->profile, &mapping);
}

static bool name_frames(Dump *dump, bool keeps_interpreter_frames, GError **error)
{
    Profile *profile = dump->profile;
    for (guint i = 0; i < dump->images->len; i++)
        add_mapping(dump, dump->images->pdata[i]);
    assign_mappings(profile);
    g_autofree char *root = target_root(dump->target);
    if (!symbolize_profile(
            profile, &(struct symbolize_options){.sysroot = root, .needs_lines = true}, error))
        return false;
    const struct image *python = dump->python ? images_defining(dump->images, "_PyRuntime") : NULL;
    for (guint i = 0; i < profile->mappings->len; i++) {
        struct mapping *mapping = profile->mappings->pdata[i];
        const struct image *image = images_at(dump->images, mapping->start);
        if (image && g_str_has_prefix(mapping->path, "/proc/"))
            mapping->path = profile_intern(profile, image->path);
        mapping->has_python = image && image == python;
    }
    if (!keeps_interpreter_frames)
        hide_interpreter_frames(profile);
    return true;
}

Dump *dump_process(pid_t id, bool keeps_interpreter_frames, GError **error)
{
    g_autoptr(Dump) dump = g_new0(Dump, 1);
    if (!(dump->target = target_open(id, error)) ||
        !(dump->images = images_read(dump->target, error)))
        return NULL;
    dump->python = remote_python_open(dump->target, dump->images);
    dump->threads = g_array_new(false, false, sizeof(struct dumped_thread));
    dump->profile = profile_new();
    dump->profile->process_id = dump->target->id;
    dump->profile->command = profile_intern(dump->profile, dump->target->command);
    profile_add_sample_type(dump->profile, "threads", "count");
    if (!capture_threads(dump, error) || !name_frames(dump, keeps_interpreter_frames, error))
        return NULL;
    find_waits(dump);
    return g_steal_pointer(&dump);
}

void dump_free(Dump *dump)
{
    g_clear_pointer(&dump->profile, profile_free);
    g_clear_pointer(&dump->threads, g_array_unref);
    g_clear_pointer(&dump->images, g_ptr_array_unref);
    g_clear_pointer(&dump->target, target_free);
    g_free(dump);
}
