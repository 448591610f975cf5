/* Where 64-bit CPython with the GIL keeps what we read, so that no header of Python's is needed.
 */
#pragma once

#include <stdint.h>

enum {
    OLDEST_PYTHON = 9,
    NEWEST_PYTHON = 14,
    INSTRUCTION_SIZE = 2
};

/* Offsets that are the same in every version. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    TYPE_NAME = 24,
    TYPE_BASIC_SIZE = 32,
    TYPE_FLAGS = 168,
    TYPE_DICT_OFFSET = 288,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    DICT_KEYS = 32,
    DICT_VALUES = 40,
    THREAD_NEXT = 8,
    CONTEXT_VARIABLES = 24,
    VARIABLE_NAME = 16,
    TRIE_ROOT = 16,
    TRIE_CHILDREN = 16,
    TRIE_PAIRS = 32,
};

/* Offsets, but for the sizes and `minor`. What a version lacks is 0. */
struct python_layout {
    uint16_t minor;
    uint16_t interpreter_next, interpreter_threads;
    /* In 3.11 and 3.12 `thread_frame` leads to a "cframe", which lies on the C stack. */
    uint16_t thread_frame, thread_handle, thread_context;
    uint16_t cframe_frame, cframe_previous;
    /* `frame_entry` is the flag is_entry in 3.11, and the frame's owner after that. */
    uint16_t frame_previous, frame_code, frame_instruction, frame_entry, frame_locals;
    uint16_t code_name, code_file, code_first_line, code_lines, code_size;
    uint16_t ascii_size, unicode_size;
    uint16_t type_shared_keys, values_array;
};

/* NULL for a version that we do not know. */
const struct python_layout *python_layout_of(uint64_t minor);
