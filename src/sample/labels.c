#include "sample/labels.h"

#include "base/hash.h"
#include "base/hot.h"
#include "base/kernel/system.h"
#include "record/recording.h"
#include "sample/work_stack.h"

#include <errno.h>
#include <string.h>

enum {
    MARK_BITS = 10
};

/* The latest start of any sampled span with each hash. So a span that was sampled is never missed,
 * and one that was not is taken for it only if a later one was. */
LARGE static _Atomic int64_t marks[1 << MARK_BITS];

static _Atomic int64_t *mark_of(int64_t start)
{
    return &marks[(uint64_t)start * HASH_MULTIPLIER >> (64 - MARK_BITS)];
}

HOT void labels_mark_spans(const struct sample *sample)
{
    for (uint32_t i = 0; i < sample->label_count; i++) {
        int64_t start = sample->labels[i].start;
        _Atomic int64_t *mark = mark_of(start);
        for (int64_t seen = *mark;
             seen < start && !atomic_compare_exchange_weak(mark, &seen, start);)
            ;
    }
}

static void record_end(void *start)
{
    int saved_errno = errno;
    recordings_end_span(*(const int64_t *)start, time_now(CLOCK_MONOTONIC));
    errno = saved_errno;
}

void labels_end_span(int64_t start)
{
    /* It may write a file, and the caller may be a coroutine with a small stack. */
    if (*mark_of(start) >= start)
        work_stack_call_with(record_end, &start);
}

/* Returns the slot's bit, or 0. */
static unsigned find(const struct labels *labels, unsigned used, const char *key)
{
    for (; used; used &= used - 1)
        if (strcmp(labels->slots[__builtin_ctz(used)].key, key) == 0)
            return used & -used;
    return 0;
}

static size_t length_that_fits(const char *value)
{
    size_t length = strnlen(value, LABEL_VALUE_SIZE - 1);
    while (length && (value[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
        length--;
    return length;
}

static bool is_valid_key(const char *key)
{
    return key && key[0] && strnlen(key, LABEL_KEY_SIZE) < LABEL_KEY_SIZE;
}

/* `old` is the bit of the slot that has the key, or 0. */
static int replace(struct labels *labels, unsigned old, const char *key, const char *value,
                   int64_t start)
{
    unsigned before = atomic_load_explicit(&labels->used, memory_order_relaxed);
    unsigned used = before & ~old;
    if (value) {
        if (__builtin_popcount(used) == MAX_LABELS)
            return ENOSPC;
        int free_slot = __builtin_ctz(~before);
        struct label *label = &labels->slots[free_slot];
        size_t value_length = length_that_fits(value);
        /* The value may be one that labels_get returned, from this very slot. */
        memmove(label->key, key, strlen(key) + 1);
        memmove(label->value, value, value_length);
        label->value[value_length] = '\0';
        label->start = start;
        used |= 1U << free_slot;
    }
    atomic_store_explicit(&labels->used, used, memory_order_release);
    return 0;
}

int labels_set(struct labels *labels, const char *key, const char *value, int64_t start)
{
    return is_valid_key(key) ? replace(labels, find(labels, labels->used, key), key, value, start)
                             : EINVAL;
}

static bool has_value(const struct label *label, const char *value)
{
    size_t length = length_that_fits(value);
    return strncmp(label->value, value, length) == 0 && !label->value[length];
}

/* A sample that comes before `used` changes must be seen by the test that follows. */
static void end_spans(const struct labels *labels, unsigned slots)
{
    atomic_signal_fence(memory_order_seq_cst);
    for (; slots; slots &= slots - 1)
        labels_end_span(labels->slots[__builtin_ctz(slots)].start);
}

/* A system call would make a label cost several times as much. */
static int64_t quick_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return time_from_timespec(now);
}

int labels_change(struct labels *labels, const char *key, const char *value)
{
    if (!is_valid_key(key))
        return EINVAL;
    unsigned old = find(labels, labels->used, key);
    if (old && value && has_value(&labels->slots[__builtin_ctz(old)], value))
        return 0;
    int error = replace(labels, old, key, value, value ? quick_time() : 0);
    end_spans(labels, old);
    return error;
}

void labels_clear(struct labels *labels)
{
    unsigned old = labels->used;
    atomic_store_explicit(&labels->used, 0, memory_order_release);
    end_spans(labels, old);
}

const char *labels_get(const struct labels *labels, const char *key)
{
    unsigned bit = find(labels, labels->used, key);
    return bit ? labels->slots[__builtin_ctz(bit)].value : NULL;
}

uint32_t labels_copy(const struct labels *labels, struct label copies[MAX_LABELS])
{
    uint32_t count = 0;
    for (unsigned used = labels->used; used; used &= used - 1) {
        const struct label *label = &labels->slots[__builtin_ctz(used)];
        uint32_t place = count++;
        for (; place && strncmp(copies[place - 1].key, label->key, LABEL_KEY_SIZE) > 0; place--)
            copies[place] = copies[place - 1];
        copies[place] = *label;
        /* Another thread may copy a slot while it is being filled. */
        copies[place].key[LABEL_KEY_SIZE - 1] = copies[place].value[LABEL_VALUE_SIZE - 1] = '\0';
    }
    return count;
}
