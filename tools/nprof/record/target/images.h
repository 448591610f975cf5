/* The programs and libraries that a target has mapped, read from its own files. */
#pragma once

#include "record/target/target.h"
#include "symbolize/elf/elf_file.h"

struct image {
    char *path;            /* as /proc/ID/maps has it */
    uint64_t start, limit; /* of all its segments */
    uint64_t bias;         /* its addresses in the target, less those in the file */
    struct mapping code;   /* its first executable mapping; only the numbers are set */
    ElfFile *file;         /* copied from the target's memory if the file cannot be opened */
    bool is_program, is_copy;
    GArray *functions; /* for image_function_at */
};

/* Those (struct image *) with code, by address. Fails for a program of another architecture. */
GPtrArray *images_read(Target *target, GError **error);

/* Each of these gives NULL if there is none. `prefix` starts the name of the file. Of
 * several, as after dlmopen, it is the highest, which was loaded first. */
struct image *images_at(const GPtrArray *images, uint64_t address);
struct image *images_named(const GPtrArray *images, const char *prefix);
struct image *images_program(const GPtrArray *images);

/* The bounds of the function at `address` by the unwind tables, or a size of 0. */
uint64_t image_function_at(struct image *image, uint64_t address, uint64_t *size);

/* Whether it is glibc's libc, or one of the libraries that were merged into that in 2.34. */
bool image_is_libc(const struct image *image);
bool image_is_loader(const struct image *image);
