#include "report/memory_file.h"

#include "profile/diagnostics.h"

#include <stdlib.h>

FILE *memory_file_init(MemoryFile *file)
{
    *file = (MemoryFile){0};
    file->stream = open_memstream(&file->bytes, &file->size);
    if (!file->stream)
        g_error("out of memory");
    return file->stream;
}

void memory_file_deinit(MemoryFile *file)
{
    if (file->stream)
        fclose(file->stream);
    free(file->bytes);
}

bool memory_file_finish(MemoryFile *file, GError **error)
{
    bool is_whole = !ferror(file->stream);
    is_whole &= fclose(g_steal_pointer(&file->stream)) == 0;
    return is_whole || fail(error, "the report does not fit in memory");
}
