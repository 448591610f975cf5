/* Builds strings in a fixed buffer, since snprintf is not signal-safe. All of this is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `data` always ends with a zero byte. What does not fit is dropped, and `overflowed` set. */
struct text {
    char *data;
    size_t length, capacity;
    bool overflowed;
};

struct text text_in(char *buffer, size_t capacity);
#define TEXT_IN(array) text_in(array, sizeof(array))

void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_strings(struct text *text, const char *const *strings);
#define text_add(text, ...) text_add_strings(text, (const char *const[]){__VA_ARGS__, NULL})

void text_add_decimal(struct text *text, uint64_t value);
void text_add_hexadecimal(struct text *text, uint64_t value, int min_digits);

/* Reads digits of base 10 or 16 and moves past them. Fails if there are none, or too many. */
bool text_read_number(const char **cursor, unsigned base, uint64_t *value);

/* For short texts on the path of a sample, where a call into libc costs more. */
static inline bool text_equals(const char *left, const char *right)
{
    for (; *left && *left == *right; left++)
        right++;
    return *left == *right;
}
