/* Splits a protocol buffer into its outermost fields. Unpacking those one at a time needs a small
 * part of the memory that the whole message would, and saves what a cut file still holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct proto_cursor {
    const uint8_t *next, *end;
};

struct proto_field {
    uint64_t number;
    bool is_delimited;       /* a message, text or packed numbers */
    const uint8_t *start;    /* of its tag; it ends where its contents do */
    const uint8_t *contents; /* if delimited */
    size_t size;             /* of the contents */
};

enum proto_step {
    PROTO_FIELD,
    PROTO_END,
    PROTO_CUT,
    PROTO_INVALID
};

/* Moves only if it returns PROTO_FIELD. */
enum proto_step proto_next_field(struct proto_cursor *cursor, struct proto_field *field);
