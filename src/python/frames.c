#include "python/frames.h"

#include "base/hash.h"
#include "base/hot.h"
#include "base/system.h"
#include "python/interpreter.h"
#include "python/lines.h"
#include "python/strings.h"

enum {
    LONGEST_TEXT = 1024,
    TEXT_SLOTS = 8
};

struct reading {
    struct peek *peek;
    struct python_frames *out;
    size_t text_length;
    /* What repeats, as files do, is mostly copied once. */
    struct copied_text {
        uintptr_t string;
        const char *text;
        uint64_t hash;
    } names[TEXT_SLOTS], files[TEXT_SLOTS];
};

/* Its text is NULL if it is no string. */
HOT_IN_PYTHON static struct copied_text copy_text(struct reading *reading,
                                                  struct copied_text *slots, uintptr_t string)
{
    struct copied_text *copied = &slots[string / 16 % TEXT_SLOTS];
    if (copied->string != string) {
        char *text = reading->out->text + reading->text_length;
        size_t size = python_string_copy(reading->peek, string, text, LONGEST_TEXT);
        reading->text_length += size;
        *copied = (struct copied_text){string, size ? text : NULL, hash_bytes(0, text, size)};
    }
    return *copied;
}

static bool add_frame(struct reading *reading, const struct python_link *link)
{
    const struct python_layout *layout = &cpython.layout;
    struct peek *peek = reading->peek;
    uintptr_t name = peek_word(peek, link->code + layout->code_name);
    uintptr_t file = peek_word(peek, link->code + layout->code_file);
    int32_t first_line = peek_int(peek, link->code + layout->code_first_line);
    /* From 3.13 on, a frame with no source checks what an __init__ returns. */
    if (name == file && first_line == 0)
        return true;
    int64_t line = (int64_t)first_line + python_line_offset(peek, link->code, link->offset);
    line = line > 0 ? line : first_line;
    struct copied_text name_copy = copy_text(reading, reading->names, name);
    struct copied_text file_copy = copy_text(reading, reading->files, file);
    const uint64_t parts[] = {name_copy.hash, file_copy.hash,
                              (uint64_t)first_line << 32 | (uint32_t)line};
    reading->out->frames[reading->out->depth++] = (struct script_frame){
        .name = name_copy.text,
        .file = file_copy.text,
        .line = line,
        .first_line = first_line,
        .hash = hash_words(0, parts, ARRAY_SIZE(parts)),
        .position = link->position,
    };
    return name_copy.text && file_copy.text;
}

/* Whether this is beyond doubt a code object that has not been freed, and so keeps its names and
 * its table alive. In a freed one the count of references is 0, or has become a pointer. */
static bool is_live_code(struct peek *peek, const struct python_link *link)
{
    uint64_t count = peek_word(peek, link->code) & ((UINT64_C(1) << 48) - 1); /* flags lie above */
    if (count == 0 || count > UINT32_MAX)
        return false;
    /* Before 3.11 a frame is linked in only when it is whole. Later ones point into their code. */
    return cpython.layout.minor < 11 ||
           (link->offset >= 0 &&
            (size_t)link->offset / INSTRUCTION_SIZE < peek_word(peek, link->code + OBJECT_LENGTH));
}

static bool has_only_code(struct peek *peek, const struct python_chain *chain)
{
    const struct python_layout *layout = &cpython.layout;
    for (uint32_t i = 0; i < chain->depth; i++) {
        uintptr_t code = chain->links[i].code;
        if (peek_word(peek, code + OBJECT_TYPE) != cpython.code_type)
            return false;
        uintptr_t name = peek_word(peek, code + layout->code_name);
        uintptr_t file = peek_word(peek, code + layout->code_file);
        peek_soon(name);
        peek_soon(name + layout->ascii_size + 16);
        peek_soon(file);
        peek_soon(file + layout->ascii_size + 32);
        python_line_warm_up(peek, code, chain->links[i].offset);
    }
    return true;
}

HOT_IN_PYTHON static bool add_frames(struct peek *peek, struct python_frames *frames)
{
    struct reading reading = {peek, .out = frames};
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < frames->chain.depth; i++) {
        if (sizeof frames->text - reading.text_length < (size_t)2 * LONGEST_TEXT) {
            frames->is_cut = true;
            break;
        }
        peek_trust_all(peek, is_live_code(peek, &frames->chain.links[i]));
        is_sound = add_frame(&reading, &frames->chain.links[i]);
        peek_trust_all(peek, false);
    }
    return is_sound;
}

HOT_IN_PYTHON static bool read_from(struct peek *peek, uintptr_t head, const struct stack *stack,
                                    struct python_frames *frames)
{
    bool is_sound = python_chain_follow(peek, head, stack, &frames->chain);
    frames->depth = 0;
    frames->is_cut = frames->chain.is_cut;
    return is_sound && has_only_code(peek, &frames->chain) && add_frames(peek, frames);
}

HOT_IN_PYTHON void python_frames_read(struct peek *peek, uintptr_t state, const struct stack *stack,
                                      struct python_frames *frames)
{
    const struct python_layout *layout = &cpython.layout;
    uintptr_t head = peek_word(peek, state + layout->thread_frame);
    /* If the innermost cframe has yet to be filled in, the one before it has all the frames. */
    if (!read_from(peek, head, stack, frames) &&
        !(layout->cframe_previous &&
          read_from(peek, peek_word(peek, head + layout->cframe_previous), stack, frames)))
        frames->chain.root = frames->depth = 0;
}
