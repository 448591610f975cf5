/* Splits a protocol buffer into its outermost fields. Unpacking those one at a time needs a small
 * part of the memory that the whole message would, and saves what a cut file still holds. */
#pragma once

#include "format/varint.h"

#include <protobuf-c/protobuf-c.h>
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
    uint64_t value;          /* if it is a varint */
    bool is_varint;
};

enum proto_step {
    PROTO_FIELD,
    PROTO_END,
    PROTO_CUT,
    PROTO_INVALID
};

enum {
    WIRE_TYPE_BITS = 3
};

static inline enum proto_step proto_take_varint(struct proto_cursor *cursor, uint64_t *value)
{
    if (cursor->next != cursor->end && *cursor->next < VARINT_MORE) {
        *value = *cursor->next++;
        return PROTO_FIELD;
    }
    *value = 0;
    for (int shift = 0; shift < 64; shift += VARINT_DIGIT_BITS) {
        if (cursor->next == cursor->end)
            return PROTO_CUT;
        uint8_t byte = *cursor->next++;
        *value |= (uint64_t)(byte & ~VARINT_MORE) << shift;
        if (!(byte & VARINT_MORE))
            return PROTO_FIELD;
    }
    return PROTO_INVALID;
}

/* Moves only if it returns PROTO_FIELD. Inline, since a large profile has a million fields. */
__attribute__((always_inline)) static inline enum proto_step
proto_next_field(struct proto_cursor *cursor, struct proto_field *field)
{
    if (cursor->next == cursor->end)
        return PROTO_END;
    struct proto_cursor rest = *cursor;
    uint64_t tag, size = 0;
    enum proto_step step = proto_take_varint(&rest, &tag);
    if (step != PROTO_FIELD)
        return step;
    *field = (struct proto_field){.number = tag >> WIRE_TYPE_BITS, .start = cursor->next};

    switch (tag & ((1 << WIRE_TYPE_BITS) - 1)) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        field->is_varint = true;
        step = proto_take_varint(&rest, &field->value);
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        field->is_delimited = true;
        step = proto_take_varint(&rest, &size);
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        size = sizeof(uint64_t);
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        size = sizeof(uint32_t);
        break;
    default:
        return PROTO_INVALID;
    }
    if (field->number == 0)
        return PROTO_INVALID;
    if (step != PROTO_FIELD)
        return step;
    if (size > (size_t)(rest.end - rest.next))
        return PROTO_CUT;
    field->contents = rest.next;
    field->size = size;
    cursor->next = rest.next + size;
    return PROTO_FIELD;
}

static inline struct proto_cursor proto_contents(const struct proto_field *field)
{
    return (struct proto_cursor){field->contents, field->contents + field->size};
}
