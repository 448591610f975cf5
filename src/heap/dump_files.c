#include "heap/dump_files.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

enum {
    NUMBER_DIGITS = 4,
    LONGEST_SUFFIX = 64 /* all that is added to the given path */
};

static char name[PATH_MAX], temporary[PATH_MAX];

static void remove_file(const char *path)
{
    system_call(SYS_unlinkat, AT_FDCWD, path, 0);
}

static int write_file(const char *path, int flags, const char *text, size_t length)
{
    static struct descriptor output;
    int file = file_open(path, O_WRONLY | O_CREAT | flags);
    if (file < 0)
        return -file;
    system_call(SYS_fcntl, file, F_SETFL, 0); /* a pipe's reader is waited for */
    HOLD(&output.lock);
    descriptor_adopt(&output, file);
    int error = file_write(output.number, text, length, FILE_STREAM);
    descriptor_close(&output);
    return error;
}

int dump_file_replace(const char *path, const char *text, size_t length)
{
    /* A rename would put a file in the place of /dev/stdout. */
    struct stat status = {0};
    bool exists = system_call(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_file(path, O_TRUNC, text, length);

    struct text other = TEXT_IN(temporary);
    text_add(&other, path, ".");
    text_add_decimal(&other, current_process_id());
    text_add(&other, ".tmp");
    if (other.overflowed)
        return ENAMETOOLONG;
    remove_file(temporary);
    int error = write_file(temporary, O_EXCL, text, length);
    /* ext4 sends a file to the disk when it is renamed over another, which takes a millisecond, but
     * not when the two are exchanged. So most drafts never leave the cache. */
    if (!error && system_call(SYS_renameat2, AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE))
        error = -system_call(SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, path);
    remove_file(temporary);
    return error;
}

static const char *name_of(const struct dump_files *files, unsigned number)
{
    struct text text = TEXT_IN(name);
    text_add(&text, files->stem);
    if (files->is_numbered) {
        text_add(&text, ".");
        for (unsigned digits = 1, power = 10; digits < NUMBER_DIGITS; digits++, power *= 10)
            text_add(&text, number < power ? "0" : "");
        text_add_decimal(&text, number);
        text_add(&text, ".heap");
    }
    return name;
}

static void release_claim(struct dump_files *files)
{
    HOLD(&files->claim.lock);
    struct stat status;
    /* A child between vfork and exec shares the lock, so closing alone would not release it. */
    if (descriptor_check(&files->claim, &status))
        system_call(SYS_flock, files->claim.number, LOCK_UN);
    descriptor_close(&files->claim);
}

/* Returns false if another profile has the first file. */
static bool claim(struct dump_files *files)
{
    release_claim(files);
    struct stat status;
    if (!path_status(name_of(files, 1), &status) || !S_ISREG(status.st_mode))
        return true;
    int file = file_open(name, O_RDONLY);
    if (file < 0)
        return true;
    if (system_call(SYS_flock, file, LOCK_EX | LOCK_NB) == -EWOULDBLOCK) {
        file_close(file);
        return false;
    }
    HOLD(&files->claim.lock);
    descriptor_adopt(&files->claim, file);
    return true;
}

static void choose_stem(struct dump_files *files)
{
    struct text stem = TEXT_IN(files->stem);
    text_add(&stem, files->given);
    if (!files->is_child && claim(files))
        return;
    files->is_child = true;
    files->finished = 0;
    text_add(&stem, "_");
    text_add_decimal(&stem, current_process_id());
    size_t length = stem.length;
    struct stat status;
    for (unsigned number = 2; path_status(name_of(files, 1), &status); number++) {
        stem.length = length;
        text_add(&stem, "_");
        text_add_decimal(&stem, number);
    }
}

int dump_files_open(struct dump_files *files, const char *path, bool is_numbered, bool is_child)
{
    name[0] = '\0';
    if (path && !path_make_absolute(path, name, sizeof name - LONGEST_SUFFIX))
        return ENAMETOOLONG;
    if (!is_numbered || strcmp(name, files->stem) != 0)
        files->finished = 0;
    memcpy(files->given, name, strlen(name) + 1);
    files->is_numbered = is_numbered;
    files->is_child = is_child;
    struct stat status;
    files->is_stream = !is_numbered && path_status(name, &status) && !S_ISREG(status.st_mode) &&
                       !S_ISDIR(status.st_mode);
    files->stem[0] = files->newest[0] = '\0';
    files->has_draft = false;
    return 0;
}

int dump_files_write(struct dump_files *files, const char *text, size_t length, bool is_draft)
{
    if (files->is_stream && (is_draft || files->is_child))
        return 0;
    if (!files->stem[0])
        choose_stem(files);
    unsigned number = files->finished + 1;
    int error = dump_file_replace(name_of(files, number), text, length);
    if (error)
        return error;
    memcpy(files->newest, name, strlen(name) + 1);
    if (number == 1 && !files->is_child)
        claim(files);
    if (!files->is_numbered)
        return 0;
    /* The first is kept as a base to compare with. */
    if (number > files->most_kept)
        remove_file(name_of(files, number - files->most_kept + 1));
    files->has_draft = is_draft;
    files->finished += !is_draft;
    return 0;
}

void dump_files_remove_draft(struct dump_files *files)
{
    if (files->has_draft)
        remove_file(files->newest);
}

void dump_files_close(struct dump_files *files)
{
    release_claim(files);
}

void dump_files_branch(struct dump_files *files)
{
    files->is_child = true;
    files->stem[0] = files->newest[0] = '\0';
    files->has_draft = false;
}
