#include "read/input.h"

#include "read/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    STEP_BYTES = 64 * 1024, /* what a pipe holds */
    /* Profiles shrink 3 to 50 times and bombs 1,000 times. A small file may shrink at any rate. */
    MAX_USUAL_INFLATION = 50,
    MAX_INFLATION = 250,
    ANY_INFLATION_BYTES = 64 << 20,
    CHECKED_START_BYTES = 64 << 20,    /* more than any first line or record */
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* zlib's way to ask for the gzip wrapper */
};

static const char utf8_mark[] = "\xef\xbb\xbf";

static bool check_size(uint64_t size, GError **error)
{
    return size <= READ_MAX_BYTES ||
           fail(error, "it is larger than the limit of %d GiB for a profile", READ_MAX_BYTES >> 30);
}

static bool starts_with(const uint8_t *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static bool is_gzip(const uint8_t *data, size_t size)
{
    return starts_with(data, size, "\x1f\x8b");
}

static bool is_utf16(const uint8_t *data, size_t size)
{
    return starts_with(data, size, "\xff\xfe") || starts_with(data, size, "\xfe\xff");
}

static bool needs_decoding(const uint8_t *data, size_t size)
{
    return is_gzip(data, size) || is_utf16(data, size) || starts_with(data, size, utf8_mark);
}

static GBytes *read_descriptor(int descriptor, start_check *may_be_profile, bool *has_rest,
                               GError **error)
{
    uint8_t magic[sizeof PERF_DATA_MAGIC - 1];
    size_t size = 0;
    for (ssize_t count = 1; size < sizeof magic && count > 0; size += MAX(count, 0))
        count = TEMP_FAILURE_RETRY(read(descriptor, magic + size, sizeof magic - size));
    if (has_rest && (*has_rest = starts_with(magic, size, PERF_DATA_MAGIC)))
        return g_bytes_new(magic, size);

    struct stat status;
    size_t expected = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    if (!check_size(expected, error))
        return NULL;

    size_t capacity = expected + STEP_BYTES;
    g_autofree uint8_t *data = memcpy(g_malloc(capacity), magic, size);
    while (check_size(size, error)) {
        if (size == capacity) {
            capacity = MIN(capacity * 2, (size_t)READ_MAX_BYTES + 1);
            data = g_realloc(data, capacity);
        }
        size_t end = size < CHECKED_START_BYTES ? MIN(capacity, CHECKED_START_BYTES) : capacity;
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, data + size, end - size));
        if (count == 0)
            return g_bytes_new_take(g_steal_pointer(&data), size);
        if (count < 0) {
            fail(error, "%s", g_strerror(errno));
            break;
        }
        size += count;
        if (size == CHECKED_START_BYTES && !needs_decoding(data, size) &&
            !may_be_profile(data, size))
            return g_bytes_new_take(g_steal_pointer(&data), size);
    }
    return NULL;
}

GBytes *input_load(const char *path, start_check *may_be_profile, int *rest, GError **error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(error, "%s", g_strerror(errno));
        return NULL;
    }
    bool has_rest = false;
    GBytes *bytes = read_descriptor(descriptor, may_be_profile, rest ? &has_rest : NULL, error);
    if (has_rest)
        *rest = descriptor;
    else
        close(descriptor);
    return bytes;
}

static bool inflate_members(z_stream *stream, GByteArray *output, bool *is_cut, GError **error)
{
    size_t input_size = stream->avail_in;
    for (;;) {
        size_t size = output->len;
        g_byte_array_set_size(output, size + STEP_BYTES);
        stream->next_out = output->data + size;
        stream->avail_out = STEP_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        g_byte_array_set_size(output, output->len - stream->avail_out);

        if (!check_size(output->len, error))
            return false;
        if (output->len > ANY_INFLATION_BYTES &&
            output->len / MAX_INFLATION > input_size - stream->avail_in)
            return fail(error,
                        "it inflates past the limit of %d times its size; if it really is a "
                        "profile, gunzip it first",
                        MAX_INFLATION);

        if (result == Z_STREAM_END) {
            if (!is_gzip(stream->next_in, stream->avail_in))
                return true;
            inflateReset(stream);
        } else if (result == Z_BUF_ERROR) {
            *is_cut = true;
            return true;
        } else if (result != Z_OK) {
            return fail(error, "its gzip data is damaged (%s)",
                        stream->msg ? stream->msg : zError(result));
        }
    }
}

/* libdeflate is three times as fast as zlib, but needs the size beforehand, and saves nothing of a
 * cut file. Returns NULL unless this is one whole member, of a size that is plainly allowed. */
static GBytes *gunzip_at_once(GBytes *bytes)
{
    size_t size, used;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    uint32_t trailer;
    if (size < sizeof trailer)
        return NULL;
    memcpy(&trailer, data + size - sizeof trailer, sizeof trailer);
    size_t plain_size = GUINT32_FROM_LE(trailer);
    if (plain_size == 0 || plain_size > READ_MAX_BYTES || plain_size / MAX_USUAL_INFLATION > size)
        return NULL;

    g_autofree uint8_t *plain = g_try_malloc(plain_size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = plain && inflater &&
                    libdeflate_gzip_decompress_ex(inflater, data, size, plain, plain_size, &used,
                                                  NULL) == LIBDEFLATE_SUCCESS &&
                    used == size;
    libdeflate_free_decompressor(inflater);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&plain), plain_size) : NULL;
}

static GBytes *gunzip(GBytes *bytes, bool *is_cut, GError **error)
{
    GBytes *plain = gunzip_at_once(bytes);
    if (plain)
        return plain;
    z_stream stream = {
        .next_in = g_bytes_get_data(bytes, NULL),
        .avail_in = g_bytes_get_size(bytes),
    };
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("out of memory");
    g_autoptr(GByteArray) output = g_byte_array_new();
    bool inflated = inflate_members(&stream, output, is_cut, error);
    inflateEnd(&stream);
    return inflated ? g_byte_array_free_to_bytes(g_steal_pointer(&output)) : NULL;
}

/* Editors and shells on Windows put a mark before text, and PowerShell's `>` writes UTF-16. */
static GBytes *without_byte_order_mark(GBytes *bytes, GError **error)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (starts_with(data, size, utf8_mark))
        return g_bytes_new_from_bytes(bytes, strlen(utf8_mark), size - strlen(utf8_mark));
    if (!is_utf16(data, size))
        return g_bytes_ref(bytes);
    char *text = g_convert((const char *)data, (gssize)size, "UTF-8", "UTF-16", NULL, &size, error);
    return text ? g_bytes_new_take(text, size) : NULL;
}

GBytes *input_decode(GBytes *bytes, bool *is_cut, GError **error)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (!check_size(size, error))
        return NULL;
    g_autoptr(GBytes) plain =
        is_gzip(data, size) ? gunzip(bytes, is_cut, error) : g_bytes_ref(bytes);
    return plain ? without_byte_order_mark(plain, error) : NULL;
}
