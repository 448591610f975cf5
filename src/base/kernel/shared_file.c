#include "base/kernel/shared_file.h"

#include "base/file.h"
#include "base/text.h"

enum {
    /* Such a lock is taken at the start, and a server may have a million descriptors. */
    SEARCHED_DESCRIPTORS = 64,
    COMPARED_LENGTH = 200
};

static bool read_name(int file, char name[COMPARED_LENGTH + 1])
{
    char link[32];
    struct text text = TEXT_IN(link);
    text_add(&text, "/proc/self/fd/");
    text_add_decimal(&text, file);
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, name, COMPARED_LENGTH);
    name[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The names go first, since the status of another file may be on a server that does not answer. */
static int find_in_host(int place, struct file_identity identity)
{
    char wanted[COMPARED_LENGTH + 1], name[COMPARED_LENGTH + 1];
    if (!read_name(place, wanted))
        return -1;
    for (int file = 0; file < SEARCHED_DESCRIPTORS; file++) {
        long flags = system_call(SYS_fcntl, file, F_GETFL);
        struct stat status = {0};
        if (flags >= 0 && !(flags & O_PATH) && read_name(file, name) && text_equals(name, wanted) &&
            system_call(SYS_fstat, file, &status) == 0 && file_is(&status, identity))
            return file;
    }
    return -1;
}

bool shared_file_open(struct shared_file *file, int directory, const char *path)
{
    /* Closing this kind of descriptor releases nothing. */
    int place = system_call(SYS_openat, directory, path, O_PATH | O_CLOEXEC);
    if (place < 0)
        return false;
    struct stat status = {0};
    bool is_regular = system_call(SYS_fstat, place, &status) == 0 && S_ISREG(status.st_mode);
    int hosts = is_regular ? find_in_host(place, file_identity_of(&status)) : -1;
    system_call(SYS_close, place);
    *file = (struct shared_file){hosts, .is_borrowed = hosts >= 0, .size = status.st_size};
    if (is_regular && !file->is_borrowed)
        file->descriptor =
            system_call(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file->descriptor >= 0;
}

void shared_file_close(const struct shared_file *file)
{
    if (!file->is_borrowed)
        system_call(SYS_close, file->descriptor);
}
