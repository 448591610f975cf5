#include "heap/allocators/resident.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/text.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    PAGES_PER_READ = 512,
    /* A read of resident pages takes about 10 µs. With more to do, evenly spaced reads stand for
     * the rest. */
    MOST_READS = 1024,
    PRESENT_BIT = 63,
    START_BRK_FIELD = 47 /* of /proc/self/stat */
};

extern void *__curbrk;

struct resident_size resident_size_read(void)
{
    char text[128];
    uint64_t pages[3] = {0}; /* mapped, resident, and resident but not anonymous */
    const char *next = file_read_start("/proc/self/statm", text, sizeof text) ? text : "";
    for (size_t i = 0; i < ARRAY_SIZE(pages) && text_read_number(&next, 10, &pages[i]); i++)
        next += *next == ' ';
    return (struct resident_size){pages[1] * getauxval(AT_PAGESZ), pages[2] * getauxval(AT_PAGESZ)};
}

uintptr_t resident_break_start(void)
{
    static char text[1024];
    /* The second field is a name in parentheses, which may have spaces. */
    const char *next =
        file_read_start("/proc/self/stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int field = 2; next && field < START_BRK_FIELD; field++)
        if ((next = strchr(next, ' ')))
            next++;
    uint64_t start = 0;
    return next && text_read_number(&next, 10, &start) ? start : 0;
}

uintptr_t resident_break_limit(void)
{
    return (uintptr_t)__curbrk;
}

struct survey {
    int page_map;
    uint64_t page_size;
    uint64_t stride, turn; /* one read is made in every `stride` */
};

static uint64_t count_present(const struct survey *survey, uint64_t first_page, uint64_t count)
{
    LARGE static uint64_t entries[PAGES_PER_READ];
    long size = system_call(SYS_pread64, survey->page_map, entries, count * sizeof *entries,
                            first_page * sizeof *entries);
    uint64_t present = 0;
    for (long i = 0; i < size / (long)sizeof *entries; i++)
        present += entries[i] >> PRESENT_BIT;
    return present;
}

static uint64_t reads_for(const struct survey *survey, const struct region *region)
{
    return ((region->limit - region->start) / survey->page_size + PAGES_PER_READ - 1) /
           PAGES_PER_READ;
}

static uint64_t estimate_resident(struct survey *survey, const struct region *region)
{
    uint64_t first = region->start / survey->page_size, limit = region->limit / survey->page_size;
    uint64_t reads = reads_for(survey, region), present = 0;
    for (; survey->turn < reads; survey->turn += survey->stride) {
        uint64_t page = first + survey->turn * PAGES_PER_READ;
        present += count_present(survey, page,
                                 limit - page < PAGES_PER_READ ? limit - page : PAGES_PER_READ);
    }
    survey->turn -= reads;
    return present * survey->stride * survey->page_size;
}

void resident_measure_arenas(struct regions *regions, struct sites *sites)
{
    struct region *first = regions->list.data, *limit = first + regions->count;
    struct survey survey = {file_open("/proc/self/pagemap", O_RDONLY), getauxval(AT_PAGESZ), 1, 0};
    uint64_t reads = 0, arena_bytes = 0;
    for (const struct region *region = first; region < limit; region++) {
        reads += region->is_arena ? reads_for(&survey, region) : 0;
        arena_bytes += region->is_arena ? region->resident : 0;
    }
    survey.stride += reads / MOST_READS;
    survey.turn = survey.stride / 2;
    struct resident_size size = resident_size_read();
    uint64_t left = size.total - size.files, elsewhere = sites->total.in_use.bytes - arena_bytes;
    /* A process that is not dumpable may not read its page map. Then the arenas get what nothing
     * else accounts for. */
    if (survey.page_map < 0)
        left = left > elsewhere ? left - elsewhere : 0;
    for (struct region *region = first; region < limit; region++) {
        if (!region->is_arena)
            continue;
        uint64_t bytes = survey.page_map < 0 ? region->limit - region->start
                                             : estimate_resident(&survey, region);
        bytes = bytes < left ? bytes : left;
        left -= bytes;
        regions_set_resident(region, sites, bytes);
    }
    if (survey.page_map >= 0)
        file_close(survey.page_map);
}
