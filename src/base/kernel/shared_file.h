/* Reads a file that the host may hold an fcntl lock on, as some lock their own program to run only
 * once. Closing any descriptor for that file would release the lock, so where the host has it open,
 * we use the host's. The tool compiles this too, without file.c. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct shared_file {
    int descriptor; /* for pread alone */
    bool is_borrowed;
    uint64_t size;
};

/* Fails for all but a regular file: opening a device or a FIFO could have an effect. */
bool shared_file_open(struct shared_file *file, int directory, const char *path);
void shared_file_close(const struct shared_file *file);
