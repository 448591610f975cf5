#include "python/peek.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/hot.h"
#include "python/interpreter.h"

#include <string.h>

enum {
    IMAGE_PAGES = 512
};

bool peek_copies_open(struct peek_copies *copies)
{
    memset(copies->addresses, 0, sizeof copies->addresses);
    copies->file = file_open("/proc/thread-self/mem", O_RDONLY);
    if (copies->file == -ENOENT) /* before Linux 3.17 */
        copies->file = file_open("/proc/self/mem", O_RDONLY);
    return copies->file >= 0;
}

void peek_copies_close(struct peek_copies *copies)
{
    file_close(copies->file);
}

RARE static const unsigned char *view_copy(struct peek_copies *copies, uintptr_t address)
{
    uintptr_t start = address & -(uintptr_t)PEEK_BLOCK_SIZE;
    size_t slot = (start * HASH_MULTIPLIER >> 56) % PEEK_BLOCKS;
    if (copies->addresses[slot] != start) {
        copies->addresses[slot] = 0;
        if (system_call(SYS_pread64, copies->file, copies->blocks[slot], PEEK_BLOCK_SIZE, start) !=
            PEEK_BLOCK_SIZE)
            return NULL;
        copies->addresses[slot] = start;
    }
    return copies->blocks[slot] + (address - start);
}

/* The interpreter is never unloaded, so a page of its own is tested once for all samples. */
static bool is_readable(uintptr_t address)
{
    LARGE static _Atomic uintptr_t readable_pages[IMAGE_PAGES];
    uintptr_t page = address & -(uintptr_t)SMALL_PAGE;
    if (!code_range_holds(cpython.image, page))
        return memory_is_readable(address);
    _Atomic uintptr_t *known = &readable_pages[page / SMALL_PAGE % IMAGE_PAGES];
    if (*known == page)
        return true;
    if (!memory_is_readable(page))
        return false;
    *known = page;
    return true;
}

HOT_IN_PYTHON __attribute__((noinline)) static const unsigned char *view_new_page(struct peek *peek,
                                                                                  uintptr_t address)
{
    if (peek->copies)
        return view_copy(peek->copies, address);
    if (!is_readable(address))
        return NULL;
    peek_trust_page(peek, address);
    return (const unsigned char *)address;
}

/* The bytes from `address` to the end of its block, until the next call; or NULL. */
static inline const unsigned char *view(struct peek *peek, uintptr_t address)
{
    if (address < SMALL_PAGE)
        return NULL;
    bool is_known = peek->is_trusting || (*peek_page_slot(peek, address) ^ address) < SMALL_PAGE;
    return is_known ? (const unsigned char *)address : view_new_page(peek, address);
}

HOT_IN_PYTHON bool peek_bytes(struct peek *peek, uintptr_t address, void *into, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        const unsigned char *bytes = view(peek, address + done);
        if (!bytes)
            return false;
        part = PEEK_BLOCK_SIZE - (address + done) % PEEK_BLOCK_SIZE;
        part = part < size - done ? part : size - done;
        copy_bytes((char *)into + done, bytes, part);
    }
    return true;
}

static inline void peek_number(struct peek *peek, uintptr_t address, void *into, size_t size)
{
    const unsigned char *bytes = address % size ? NULL : view(peek, address);
    if (bytes)
        memcpy(into, bytes, size);
}

HOT_IN_PYTHON uint8_t peek_byte(struct peek *peek, uintptr_t address)
{
    uint8_t value = 0;
    peek_number(peek, address, &value, sizeof value);
    return value;
}

HOT_IN_PYTHON int32_t peek_int(struct peek *peek, uintptr_t address)
{
    int32_t value = 0;
    peek_number(peek, address, &value, sizeof value);
    return value;
}

HOT_IN_PYTHON uintptr_t peek_word(struct peek *peek, uintptr_t address)
{
    uintptr_t value = 0;
    peek_number(peek, address, &value, sizeof value);
    return value;
}
