/* Reads sections that the loader does not map from a loaded object's file. They are copied, since a
 * mapping would fault if the file were then cut short. Signal-safe. */
#pragma once

#include "base/kernel/shared_file.h"
#include "unwind/objects.h"

#include <link.h>

/* Memory from memory_map, with a zero byte after it. `data` is NULL if there is none. */
struct file_part {
    void *data;
    size_t size;
};

void file_part_free(struct file_part *part);

struct object_file {
    struct shared_file source;
    struct file_part sections, section_names;
};

/* Fails unless the file has the program headers and the build id that were loaded. */
bool object_file_open(struct object_file *file, const struct object *object);
void object_file_close(struct object_file *file);

/* These return NULL if there is no such section. */
const ElfW(Shdr) * object_file_section(const struct object_file *file, const char *name);
const ElfW(Shdr) * object_file_section_at(const struct object_file *file, size_t index);

/* Gives nothing for NULL, or for a section that is compressed. */
struct file_part object_file_read(const struct object_file *file, const ElfW(Shdr) * section);

/* For struct object's `headers_hash`. */
uint64_t program_headers_hash(const ElfW(Phdr) * headers, size_t count);
