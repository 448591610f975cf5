/* Decodes the messages of profile.proto that a large profile has tens of thousands of. protobuf-c
 * takes six times as long over them. Each function returns false if the message is malformed. */
#pragma once

#include "read/proto_fields.h"

/* Holds the repeated fields of the last message. All zeros is an empty one. */
struct proto_scratch {
    void *data;
    size_t capacity;
};

struct function_message {
    uint64_t id, name, system_name, file, start_line, kind;
};

struct line_message {
    uint64_t function_id, number, column;
};

struct location_message {
    uint64_t id, mapping_id, address;
    bool is_folded;
    struct line_message *lines;
    size_t line_count;
};

struct label_message {
    uint64_t key, text, number, unit, is_empty_text;
};

struct sample_message {
    uint64_t *location_ids, *values;
    struct label_message *labels;
    size_t location_count, value_count, label_count;
};

bool decode_function(struct proto_cursor bytes, struct function_message *function);
bool decode_location(struct proto_cursor bytes, struct proto_scratch *scratch,
                     struct location_message *location);
bool decode_sample(struct proto_cursor bytes, struct proto_scratch *scratch,
                   struct sample_message *sample);
