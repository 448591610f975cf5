#include "python/objects/lines.h"

#include "base/hash.h"
#include "base/hot.h"
#include "base/kernel/system.h"
#include "python/interpreter.h"
#include "python/objects/strings.h"

enum {
    /* Bounds the time of one sample. Only generated modules come near it. */
    LONGEST_TABLE = 1 << 20,
    /* Up to this many bytes of code, decoding costs less than looking at the cache. */
    SHORT_OFFSET = 24,
    CACHE_BITS = 10
};

/* Decoding mispredicts a branch on nearly every entry, so its results are kept. A freed table's
 * address may be another's by now: `check` is a hash of the bytes that gave `result`, and of
 * `result`, so that an entry torn by two writers matches nothing. */
LARGE static struct cache_entry {
    _Atomic uint64_t check;
    _Atomic uint64_t result; /* how many bytes were read, and in the low half the line */
} cache[1 << CACHE_BITS];

struct table {
    struct peek *peek;
    uintptr_t next, limit;
    unsigned used, filled;
    uint8_t chunk[128];
};

HOT_IN_PYTHON __attribute__((noinline)) static bool refill(struct table *table)
{
    size_t left = table->limit - table->next;
    size_t size = left < sizeof table->chunk ? left : sizeof table->chunk;
    if (!size || !peek_bytes(table->peek, table->next, table->chunk, size))
        return false;
    table->next += size;
    table->used = 0;
    table->filled = size;
    return true;
}

/* -1 at the end. */
static inline int next_byte(struct table *table)
{
    return table->used < table->filled || refill(table) ? table->chunk[table->used++] : -1;
}

/* 3.9: pairs of the bytes to go forward, and the change of line there. */
static int32_t decode_steps(struct table *table, int64_t offset)
{
    int32_t line = 0;
    for (int step; (step = next_byte(table)) >= 0 && (offset -= step) >= 0;)
        line += (int8_t)next_byte(table);
    return line;
}

/* 3.10: pairs of a range's size in bytes, and the change of line before it. */
static int32_t decode_ranges(struct table *table, int64_t offset)
{
    int32_t line = 0;
    for (int size; offset >= 0 && (size = next_byte(table)) >= 0; offset -= size) {
        int8_t change = (int8_t)next_byte(table);
        line += change == INT8_MIN ? 0 : change; /* the least means "no line" */
    }
    return line;
}

/* Six bits to a byte, the low ones first; the lowest of all is the sign. */
static int32_t read_signed(struct table *table)
{
    uint32_t value = 0;
    for (int shift = 0, byte = 0x40; shift < 32 && byte & 0x40; shift += 6) {
        byte = next_byte(table);
        value |= (uint32_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* From 3.11: only an entry's first byte has the top bit. It holds a form and a count of
 * instructions; columns follow, which we skip. */
static int32_t decode_locations(struct table *table, int64_t offset)
{
    enum {
        SAME_LINE = 10, /* the next two forms add 1 and 2 */
        WITHOUT_COLUMNS = 13,
        LONG = 14
    };
    uint32_t line = 0;
    for (int head; offset >= 0 && (head = next_byte(table)) >= 0;) {
        if (!(head & 0x80))
            continue;
        int form = head >> 3 & 15;
        if (form == WITHOUT_COLUMNS || form == LONG)
            line += read_signed(table);
        else if (form > SAME_LINE && form < WITHOUT_COLUMNS)
            line += form - SAME_LINE;
        offset -= (int64_t)((head & 7) + 1) * INSTRUCTION_SIZE;
    }
    return (int32_t)line;
}

/* Returns a result for the cache. */
HOT_IN_PYTHON static uint64_t decode(struct peek *peek, uintptr_t bytes, size_t length,
                                     int32_t offset)
{
    uintptr_t data = object_member(bytes, BYTES_DATA);
    struct table table = {peek, data, .limit = data + length};
    int32_t line = cpython.layout.minor == 9    ? decode_steps(&table, offset)
                   : cpython.layout.minor == 10 ? decode_ranges(&table, offset)
                                                : decode_locations(&table, offset);
    uint64_t read = table.next - (table.filled - table.used) - data;
    return read << 32 | (uint32_t)line;
}

HOT_IN_PYTHON static uint64_t check_of(struct peek *peek, uintptr_t bytes, size_t length,
                                       int32_t offset, uint64_t result)
{
    const uint64_t parts[] = {(uint64_t)length << 32 | (uint32_t)offset, result};
    uint64_t hash = hash_words(HASH_MULTIPLIER, parts, ARRAY_SIZE(parts));
    size_t read = result >> 32 < length ? result >> 32 : length;
    uintptr_t data = object_member(bytes, BYTES_DATA);
    struct table table = {peek, data, .limit = data + read};
    while (refill(&table))
        hash = hash_bytes(hash, table.chunk, table.filled);
    return hash;
}

static struct cache_entry *entry_for(uintptr_t code, int32_t offset)
{
    return &cache[(code + ((uint64_t)offset << 32)) * HASH_MULTIPLIER >> (64 - CACHE_BITS)];
}

HOT_IN_PYTHON void python_line_warm_up(struct peek *peek, uintptr_t code, int32_t offset)
{
    uintptr_t bytes = peek_word(peek, code + cpython.layout.code.lines);
    peek_soon(bytes);
    peek_soon(bytes + CACHE_LINE);
    if (offset > SHORT_OFFSET) {
        peek_soon(bytes + 2 * (uintptr_t)CACHE_LINE);
        __builtin_prefetch(entry_for(code, offset));
    }
}

HOT_IN_PYTHON int32_t python_line_offset(struct peek *peek, uintptr_t code, int32_t offset)
{
    uintptr_t bytes = peek_word(peek, code + cpython.layout.code.lines);
    size_t length = python_bytes_length(peek, bytes);
    if (length > LONGEST_TABLE)
        return 0;
    if (offset <= SHORT_OFFSET)
        return (int32_t)decode(peek, bytes, length, offset);
    struct cache_entry *entry = entry_for(code, offset);
    uint64_t result = atomic_load_explicit(&entry->result, memory_order_relaxed);
    if (atomic_load_explicit(&entry->check, memory_order_relaxed) !=
        check_of(peek, bytes, length, offset, result)) {
        result = decode(peek, bytes, length, offset);
        atomic_store_explicit(&entry->result, result, memory_order_relaxed);
        atomic_store_explicit(&entry->check, check_of(peek, bytes, length, offset, result),
                              memory_order_relaxed);
    }
    return (int32_t)result;
}
