#include "record/raw_file.h"

#include "format/profile_format.h"
#include "profile/diagnostics.h"
#include "read/cpu/cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void raw_file_deinit(RawFile *file)
{
    g_free(file->bytes);
}

bool raw_file_init(RawFile *file, const char *path, GError **error)
{
    if (!g_file_get_contents(path, &file->bytes, &file->size, error))
        return false;
    const uint8_t *start = (const uint8_t *)file->bytes;
    struct words words, body;
    bool is_known = cpu_find_layout(&(struct source){.data = start, .size = file->size}, &words);
    for (uint64_t count; is_known && cpu_take_record(&words, &count, &body);) {
        if (cpu_is_trailer(count, &body))
            return true;
        file->has_samples |= count > 0;
        file->trailer_start = words.data - start;
        if (count > 0 || words_at(&body, 0) != (FORMAT_TAG | FORMAT_PADDING))
            file->records_end = file->trailer_start;
    }
    return fail(error, "%s is cut short", path);
}

/* Returns 0 or an error number. The room is taken first, so a full disk changes no record. */
static int replace_tail(int file, const RawFile *raw, const GByteArray *tail)
{
    off_t start = (off_t)raw->records_end;
    int cause = posix_fallocate(file, start, tail->len);
    errno = ENOSPC; /* a short write sets none */
    if (!cause && pwrite(file, tail->data, tail->len, start) != (ssize_t)tail->len)
        cause = errno;
    return ftruncate(file, cause ? (off_t)raw->size : start + tail->len) == 0 ? cause : errno;
}

bool append_record(const char *path, const uint64_t *words, size_t count, GError **error)
{
    g_auto(RawFile) raw = {0};
    if (!raw_file_init(&raw, path, error))
        return false;
    g_autoptr(GByteArray) tail = g_byte_array_new();
    g_byte_array_append(tail, (const uint8_t *)words, count * sizeof *words);
    g_byte_array_append(tail, (const uint8_t *)raw.bytes + raw.trailer_start,
                        raw.size - raw.trailer_start);
    /* In place, which keeps its owner, its mode and any link to it. */
    int file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    int cause = file < 0 ? errno : replace_tail(file, &raw, tail);
    if (file >= 0)
        close(file);
    return !cause || fail(error, "cannot write %s: %s", path, g_strerror(cause));
}
