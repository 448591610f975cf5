#include "python/chain.h"

#include "base/hot.h"
#include "python/interpreter.h"

#include <string.h>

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
    struct python_chain *out;
    uint32_t placed;   /* how many of the links have their position */
    uint32_t position; /* the native frames before this one are behind us */
};

static void add_link(struct walk *walk, uintptr_t frame)
{
    const struct python_layout *layout = &cpython.layout;
    struct python_chain *out = walk->out;
    out->root = frame;
    out->is_cut = out->depth == walk->stack->capacity || out->depth == MAX_SCRIPT_DEPTH;
    if (out->is_cut)
        return;
    uintptr_t code = python_frame_reference(walk->peek, frame, layout->frame_code);
    peek_soon(code);
    peek_soon(code + layout->code_first_line);
    peek_soon(code + layout->code_lines);
    /* 3.9 counts bytes and 3.10 instructions. Later ones point to them, after the fixed part. */
    uintptr_t place = frame + layout->frame_instruction;
    int64_t offset =
        layout->minor < 11
            ? (int64_t)peek_int(walk->peek, place) * (layout->minor == 9 ? 1 : INSTRUCTION_SIZE)
            : (int64_t)(peek_word(walk->peek, place) - code - layout->code_size);
    out->links[out->depth++] =
        (struct python_link){code, .offset = offset == (int32_t)offset ? (int32_t)offset : -1};
}

static void place_new_links(struct walk *walk)
{
    while (walk->placed < walk->out->depth)
        walk->out->links[walk->placed++].position = walk->position;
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
HOT_IN_PYTHON static uint32_t next_evaluator(const struct stack *stack, uint32_t i)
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
        walk->out->links[i].position = position;
        position = next_evaluator(stack, position + 1);
    }
}

/* Returns whether the chain was sound. */
static bool follow_chain(struct walk *walk, uintptr_t head)
{
    const struct python_layout *layout = &cpython.layout;
    struct peek *peek = walk->peek;
    uintptr_t cframe = head;
    uintptr_t frame = layout->cframe_previous ? peek_word(peek, head + layout->cframe_frame) : head;
    bool ends_call = true;
    for (int steps = 0; frame && steps < MOST_STEPS; steps++) {
        uint8_t entry = layout->frame_entry ? peek_byte(peek, frame + layout->frame_entry) : 0;
        bool is_empty = layout->minor >= 12 && entry >= OWNED_BY_C;
        if (!is_empty)
            add_link(walk, frame);
        ends_call = layout->minor == 11 ? entry : is_empty;
        uintptr_t caller = peek_word(peek, frame + layout->frame_previous);
        if (ends_call) {
            go_to_owner(walk, is_empty ? frame : cframe);
            place_new_links(walk);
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
    if (walk->placed < walk->out->depth)
        walk->position = next_evaluator(walk->stack, walk->placed ? walk->position + 1 : 0);
    place_new_links(walk);
    return ends_call || frame;
}

HOT_IN_PYTHON bool python_chain_follow(struct peek *peek, uintptr_t head, const struct stack *stack,
                                       struct python_chain *chain)
{
    memset(chain, 0, offsetof(struct python_chain, links));
    return follow_chain(&(struct walk){peek, stack, .out = chain}, head);
}
