#include "profiler/live/folder.h"

#include "base/file.h"
#include "base/output_path.h"
#include "base/text.h"
#include "profiler/live/folder_listing.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_DESCRIBED = 10000,
    LONGEST_DESCRIPTION = 2 * LIVE_NAME_SIZE + 128
};

bool live_folder_is_trusted(const struct live_folder *folder)
{
    return !folder->is_private || output_folder_is_private(folder->path);
}

int live_folder_make(const struct live_folder *folder)
{
    int error = output_folder_make(folder->path);
    return error ? error : live_folder_is_trusted(folder) ? 0 : EACCES;
}

void live_folder_link_fallback(const struct live_folder *folder, uid_t user)
{
    struct buffer space = {0};
    if (live_folder_make(folder) != 0 || !buffer_reserve(&space, 2 * PATH_MAX))
        return;
    struct text link = text_in(space.data, PATH_MAX),
                target = text_in(link.data + PATH_MAX, PATH_MAX);
    text_add(&link, folder->path, "/" LIVE_FALLBACK_LINK);
    text_add_decimal(&link, user);
    output_fallback_folder(&target, user);
    text_add(&target, folder->path);
    struct stat status;
    if (path_status(folder->path, &status) && status.st_uid != user)
        system_call(SYS_symlinkat, target.data, AT_FDCWD, link.data);
    buffer_deinit(&space);
}

void live_folder_join(const struct live_folder *folder, const char *id, char path[PATH_MAX])
{
    struct text text = text_in(path, PATH_MAX);
    text_add(&text, folder->path, "/", id);
}

bool live_folder_find(const struct live_folder *folder, const char *id, char path[PATH_MAX])
{
    struct live_name name;
    struct stat status;
    live_folder_join(folder, id, path);
    return live_name_read(id, &name) && live_folder_is_trusted(folder) &&
           link_status(AT_FDCWD, path, &status) && S_ISREG(status.st_mode);
}

static void describe(struct text *text, const struct folder_entry *entry)
{
    const struct live_name *name = &entry->name;
    char id[LIVE_NAME_SIZE];
    live_name_write(name, id);
    text_add(text, "{\"id\": \"", id, "\", \"kind\": \"", live_kind_names[name->kind],
             "\", \"continuous\": ", name->is_capture ? "false" : "true", ", \"program\": \"",
             name->program, "\", \"host\": \"", name->host, "\", \"pid\": ");
    text_add_decimal(text, name->process_id);
    text_add(text, ", \"start_ms\": ");
    text_add_decimal(text, name->start_time / MILLISECOND);
    text_add(text, ", \"size\": ");
    text_add_decimal(text, entry->size);
    text_add(text, "}");
}

char *live_folder_describe(const struct live_folder *folder)
{
    struct folder_listing listing = {0};
    folder_listing_read(folder, &listing);
    const struct folder_entry *entries = folder_listing_sort(&listing);
    size_t count = listing.count < MOST_DESCRIBED ? listing.count : MOST_DESCRIBED;
    size_t capacity = (count + 1) * LONGEST_DESCRIPTION;
    char *json = malloc(capacity);
    if (json) {
        struct text text = text_in(json, capacity);
        text_add(&text, "[");
        for (size_t i = 1; i <= count; i++) {
            text_add(&text, i > 1 ? ",\n" : "\n");
            describe(&text, &entries[listing.count - i]);
        }
        text_add(&text, "\n]\n");
    }
    buffer_deinit(&listing.entries);
    return json;
}
