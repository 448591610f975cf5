#include "python/frames.h"

#include "python/interpreter.h"
#include "python/lines.h"
#include "python/strings.h"
#include "python/thread_state.h"

enum {
    /* From 3.12 on, an owner this high marks the empty frame that starts a call of the evaluator.
     */
    OWNED_BY_C = 3,
    /* A chain that is longer is cut, or a circle. */
    MOST_STEPS = 4 * MAX_SCRIPT_DEPTH,
    /* An evaluator that is just starting or ending calls nothing deeper than this. */
    PROLOGUE_DEPTH = 1
};

struct walk {
    struct peek *peek;
    const struct stack *stack;
    struct python_frames *out;
    uint32_t capacity;
    uint32_t placed;   /* how many of the frames have their position */
    uint32_t position; /* the native frames before this one are behind us */
};

uintptr_t python_frame_code(struct peek *peek, uintptr_t frame)
{
    uintptr_t code = untagged(peek_word(peek, frame + cpython.layout.frame_code));
    return peek_word(peek, code + OBJECT_TYPE) == cpython.code_type ? code : 0;
}

static const char *copy_text(struct walk *walk, uintptr_t string)
{
    struct python_frames *out = walk->out;
    struct copied_text *copied = &out->copied[string / 16 % SCRIPT_TEXT_SLOTS];
    if (copied->text && copied->string == string)
        return copied->text;
    char *text = out->text + out->text_length;
    if (!python_string_copy(walk->peek, string, text, LONGEST_SCRIPT_TEXT))
        return NULL;
    out->text_length += strlen(text) + 1;
    *copied = (struct copied_text){string, text};
    return text;
}

static bool describe_frame(struct walk *walk, uintptr_t frame, uintptr_t code)
{
    const struct python_layout *layout = &cpython.layout;
    struct python_frames *out = walk->out;
    uintptr_t name = peek_word(walk->peek, code + layout->code_name);
    uintptr_t file = peek_word(walk->peek, code + layout->code_file);
    int32_t first_line = peek_int(walk->peek, code + layout->code_first_line);
    /* From 3.13 on, a frame with no source checks what an __init__ returns. */
    if (name == file && first_line == 0)
        return true;
    int64_t line = (int64_t)first_line + python_line_offset(walk->peek, frame, code);
    struct script_frame *added = &out->frames[out->depth++];
    *added = (struct script_frame){
        .name = copy_text(walk, name),
        .file = copy_text(walk, file),
        .line = line > 0 ? line : first_line,
        .first_line = first_line,
    };
    return added->name && added->file;
}

/* In a freed object the count of references is 0, or has become a pointer. */
static bool is_alive(struct peek *peek, uintptr_t object)
{
    uint64_t count = peek_word(peek, object) & ((UINT64_C(1) << 48) - 1); /* flags lie above */
    return count > 0 && count <= UINT32_MAX;
}

static bool add_frame(struct walk *walk, uintptr_t frame)
{
    struct python_frames *out = walk->out;
    struct peek *peek = walk->peek;
    out->root = frame;
    out->is_cut |= out->depth == walk->capacity ||
                   sizeof out->text - out->text_length < (size_t)2 * LONGEST_SCRIPT_TEXT;
    if (out->is_cut)
        return true;
    uintptr_t code = python_frame_code(peek, frame);
    if (!code)
        return false;
    peek->is_trusting = peek->is_synchronous && is_alive(peek, code);
    bool is_sound = describe_frame(walk, frame, code);
    peek->is_trusting = false;
    return is_sound;
}

static void place_new_frames(struct walk *walk)
{
    while (walk->placed < walk->out->depth)
        walk->out->frames[walk->placed++].position = walk->position;
}

/* Goes to the native frame that has this local variable, or past the last one. */
static void go_to_owner(struct walk *walk, uintptr_t address)
{
    const uintptr_t *pointers = walk->stack->stack_pointers;
    uint32_t depth = walk->stack->depth, i = walk->position;
    while (i < depth && !(i + 1 < depth && pointers[i] <= address && address < pointers[i + 1]))
        i++;
    walk->position = i;
}

/* The first call of the evaluator from this native frame on, or the depth. */
static uint32_t next_evaluator(const struct stack *stack, uint32_t i)
{
    for (; i < stack->depth; i++) {
        uintptr_t address = stack->frames[i] - (i > 0);
        if (code_range_holds(cpython.evaluator.hot, address) ||
            code_range_holds(cpython.evaluator.cold, address))
            break;
    }
    return i < stack->depth ? i : stack->depth;
}

/* Pairs frames with calls of the evaluator, from the leaf. The innermost call may have yet to take
 * up its frame, or be done with it: then there is one call too many. */
static void place_by_counting(struct walk *walk)
{
    const struct stack *stack = walk->stack;
    uint32_t first = next_evaluator(stack, 0), calls = 0;
    for (uint32_t i = first; i < stack->depth; i = next_evaluator(stack, i + 1))
        calls++;
    bool skips_first =
        first <= PROLOGUE_DEPTH && calls == walk->out->depth + 1 && !walk->out->is_cut;
    uint32_t position = skips_first ? next_evaluator(stack, first + 1) : first;
    for (uint32_t i = 0; i < walk->out->depth; i++) {
        walk->out->frames[i].position = position;
        position = next_evaluator(stack, position + 1);
    }
}

/* Returns whether the chain was sound. */
static bool follow_chain(struct walk *walk, uintptr_t state)
{
    const struct python_layout *layout = &cpython.layout;
    struct peek *peek = walk->peek;
    uintptr_t cframe = peek_word(peek, state + layout->thread_frame);
    uintptr_t frame = thread_state_frame(peek, state);
    bool ends_call = true;
    for (int steps = 0; frame && steps < MOST_STEPS; steps++) {
        uint8_t entry = layout->frame_entry ? peek_byte(peek, frame + layout->frame_entry) : 0;
        bool is_empty = layout->minor >= 12 && entry >= OWNED_BY_C;
        if (!is_empty && !add_frame(walk, frame))
            return false;
        ends_call = layout->minor == 11 ? entry : is_empty;
        uintptr_t caller = peek_word(peek, frame + layout->frame_previous);
        if (ends_call) {
            go_to_owner(walk, is_empty ? frame : cframe);
            place_new_frames(walk);
        }
        /* A cframe is linked in before it is filled, so the two chains must be seen to agree. */
        if (ends_call && layout->cframe_previous) {
            cframe = peek_word(peek, cframe + layout->cframe_previous);
            if (peek_word(peek, cframe + layout->cframe_frame) != caller)
                return false;
        }
        frame = caller;
    }
    if (frame)
        walk->out->root = 0;
    if (layout->minor < 11) {
        place_by_counting(walk);
        return true;
    }
    /* Frames whose start is out of reach belong to the next call of the evaluator. */
    walk->position = next_evaluator(walk->stack, walk->placed ? walk->position + 1 : 0);
    place_new_frames(walk);
    return ends_call || frame;
}

void python_frames_read(struct peek *peek, uintptr_t state, const struct stack *stack,
                        uint32_t capacity, struct python_frames *frames)
{
    memset(frames, 0, offsetof(struct python_frames, text));
    struct walk walk = {peek, stack, frames,
                        .capacity = capacity < MAX_SCRIPT_DEPTH ? capacity : MAX_SCRIPT_DEPTH};
    if (!follow_chain(&walk, state))
        memset(frames, 0, offsetof(struct python_frames, copied));
}
