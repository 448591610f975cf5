/* Which dynamic loader would run a file. The tool compiles this too. Signal-safe. */
#pragma once

enum executable_kind {
    EXECUTABLE_UNKNOWN, /* it cannot be read, or is neither ELF nor a script */
    EXECUTABLE_NATIVE,
    EXECUTABLE_STATIC,
    EXECUTABLE_MUSL,          /* fails to start with the library in LD_PRELOAD */
    EXECUTABLE_OTHER_MACHINE, /* such as a 32-bit one; its loader prints an error, and goes on */
};

/* The file is named as for execveat: an empty path means `directory` itself. A script is of its
 * interpreter's kind. */
enum executable_kind executable_kind_at(int directory, const char *path);
