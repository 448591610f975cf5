#include "base/text.h"

#include <string.h>

static const char DIGITS[] = "0123456789abcdef";

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t room = text->capacity - text->length - 1;
    if (count > room) {
        count = room;
        text->overflowed = true;
    }
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void text_add_strings(struct text *text, const char *const *strings)
{
    for (; *strings; strings++)
        text_add_bytes(text, *strings, strlen(*strings));
}

static void add_number(struct text *text, uint64_t value, unsigned base, int min_digits)
{
    char digits[sizeof "18446744073709551615"];
    int count = 0;
    for (; value || count < min_digits; value /= base)
        digits[sizeof digits - ++count] = DIGITS[value % base];
    text_add_bytes(text, digits + sizeof digits - count, count);
}

void text_add_decimal(struct text *text, uint64_t value)
{
    add_number(text, value, 10, 1);
}

void text_add_hexadecimal(struct text *text, uint64_t value, int min_digits)
{
    add_number(text, value, 16, min_digits);
}

bool text_read_number(const char **cursor, unsigned base, uint64_t *value)
{
    const char *start = *cursor;
    *value = 0;
    for (const char *digit; (digit = memchr(DIGITS, **cursor, base)); ++*cursor)
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit - DIGITS, value))
            return false;
    return *cursor > start;
}
