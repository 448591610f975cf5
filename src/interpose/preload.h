/* Keeps the library out of LD_PRELOAD for a program that could not load it: one that uses musl, is
 * built for another machine, or cannot reach the library's file, as in a chroot.
 * Signal-safe, and safe in the child of vfork. */
#pragma once

#include <alloca.h>
#include <stdbool.h>
#include <stddef.h>

/* At load: gives the library an absolute path in this process's LD_PRELOAD, so that children find
 * it from any folder. */
void preload_make_absolute(void);

/* A program, as execveat names it. */
struct exec_target {
    int directory;
    const char *path;
    bool is_searched;       /* in PATH, if it has no slash */
    bool may_change_folder; /* before it looks for the program, as posix_spawn's actions can */
};

/* Returns 0 if the environment suits the program, or else the room that preload_remove needs. */
size_t preload_room_to_remove(const struct exec_target *target, char *const environment[]);

/* Returns a copy of the environment, made in `room`. Other preloaded libraries stay. */
char *const *preload_remove(char *const environment[], void *room);

/* system and popen take no environment, so for them the library leaves this process's for good. */
void preload_adapt_for_shell(void);

/* Replaces the variable `environment` if need be, until the calling function returns. */
#define PRELOAD_ADAPT(environment, ...)                                                            \
    do {                                                                                           \
        size_t room = preload_room_to_remove(&(struct exec_target){__VA_ARGS__}, environment);     \
        if (room)                                                                                  \
            (environment) = preload_remove(environment, alloca(room));                             \
    } while (0)
