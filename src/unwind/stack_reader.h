/* Reads words at addresses that unwind tables gave, and so may be wrong, without ever faulting.
 * Signal-safe. */
#pragma once

#include "base/memory.h"

#include <string.h>

enum {
    RECENT_SLOTS = 95
};

/* What is known of a thread's own stack: all of [low, high) can be read while the thread lives. */
struct stack_extent {
    uintptr_t low, high;
    uintptr_t gap; /* the highest page below that was found unreadable */
    /* Where the last walk found its first rules, most of which the next will need again. */
    uint16_t recent_count, recent_slots[RECENT_SLOTS];
};

/* Starts the calling thread's extent, empty. It grows as deeper stack pointers are seen. */
void stack_extent_init(struct stack_extent *extent);

/* For threads to use in turn, since an extent is too large to be THREAD_LOCAL. Starts as zeros. */
struct shared_extent {
    struct stack_extent extent;
    uint32_t owner;
};

/* The calling thread's number as an owner. Unlike its id, it is not soon used again. */
uint32_t shared_extent_owner(void);

/* Returns the calling thread's extent, which starts anew if another used it last. */
struct stack_extent *shared_extent_take(struct shared_extent *shared);

/* Whether no frame can lie further out: this is where the kernel began the main stack. */
bool stack_begins_at(uintptr_t stack_pointer);

struct stack_reader {
    uintptr_t low, span; /* a word at `low` plus less than `span` needs no test */
};

/* `extent` may be NULL, which costs a system call for each page that is read. */
void stack_reader_init(struct stack_reader *reader, struct stack_extent *extent,
                       uintptr_t stack_pointer);

/* Whether the word needs no test. */
static inline bool stack_reader_trusts(const struct stack_reader *reader, uintptr_t address)
{
    return address - reader->low < reader->span;
}

/* Tests the word's pages, and remembers them. */
bool stack_reader_admit(struct stack_reader *reader, uintptr_t address);

static inline bool stack_reader_allows(struct stack_reader *reader, uintptr_t address)
{
    return stack_reader_trusts(reader, address) || stack_reader_admit(reader, address);
}

/* For a thread that reads the stacks of others, which may be unmapped at any moment: from now on it
 * reads whatever is outside an extent through `memory`, a descriptor of /proc/self/mem. */
void stack_reader_read_through(int memory);

bool stack_read_untrusted(struct stack_reader *reader, uintptr_t address, uintptr_t *value);

/* Copies as many of `size` bytes as can be read, and returns how many. It never goes through
 * /proc/self/mem: code that a thread is going to return to stays mapped. */
size_t code_read(struct stack_reader *reader, uintptr_t address, void *into, size_t size);

/* Reads with no test. */
__attribute__((no_sanitize_address)) static inline uintptr_t stack_word(uintptr_t address)
{
    typedef uintptr_t __attribute__((aligned(1), may_alias)) any_word;
    return *(const any_word *)address;
}

static inline bool stack_read(struct stack_reader *reader, uintptr_t address, uintptr_t *value)
{
    if (__builtin_expect(!stack_reader_trusts(reader, address), false))
        return stack_read_untrusted(reader, address, value);
    *value = stack_word(address);
    return true;
}
