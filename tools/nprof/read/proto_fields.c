#include "read/proto_fields.h"

#include <protobuf-c/protobuf-c.h>

enum {
    WIRE_TYPE_BITS = 3,
    VARINT_BITS = 7,
    VARINT_CONTINUES = 1 << VARINT_BITS
};

static enum proto_step take_varint(struct proto_cursor *cursor, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64; shift += VARINT_BITS) {
        if (cursor->next == cursor->end)
            return PROTO_CUT;
        uint8_t byte = *cursor->next++;
        *value |= (uint64_t)(byte & ~VARINT_CONTINUES) << shift;
        if (!(byte & VARINT_CONTINUES))
            return PROTO_FIELD;
    }
    return PROTO_INVALID;
}

enum proto_step proto_next_field(struct proto_cursor *cursor, struct proto_field *field)
{
    if (cursor->next == cursor->end)
        return PROTO_END;
    struct proto_cursor rest = *cursor;
    uint64_t tag, ignored, size = 0;
    enum proto_step step = take_varint(&rest, &tag);
    if (step != PROTO_FIELD)
        return step;
    *field = (struct proto_field){.number = tag >> WIRE_TYPE_BITS, .start = cursor->next};

    switch (tag & ((1 << WIRE_TYPE_BITS) - 1)) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        step = take_varint(&rest, &ignored);
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        field->is_delimited = true;
        step = take_varint(&rest, &size);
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
