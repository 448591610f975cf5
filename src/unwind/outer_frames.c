#include "unwind/outer_frames.h"

#include "base/hot.h"
#include "unwind/stack_reader.h"

HOT void outer_frames_check(struct outer_frames *outer, uintptr_t high, uintptr_t stack_pointer)
{
    const struct outer_frame *frame = outer->frames + 1, *limit = outer->frames + outer->count;
    if (frame >= limit)
        return;
    for (; frame < limit && frame->stack_pointer <= high - stack_pointer; frame++) {
        const struct outer_frame *caller = frame - 1;
        uintptr_t cfa = high - caller->stack_pointer;
        if (return_address_strip(stack_word(cfa - frame->return_slot * sizeof cfa)) != caller->pc ||
            (frame->frame_slot &&
             stack_word(cfa - frame->frame_slot * sizeof cfa) != high - caller->frame_pointer))
            break;
    }
    outer->count = frame - outer->frames;
}

void outer_frames_restart(struct outer_frames *outer, uintptr_t high, uintptr_t pc,
                          uintptr_t stack_pointer)
{
    outer->frames[0] = (struct outer_frame){pc, .stack_pointer = high - stack_pointer};
    outer->count = 1;
}

/* Returns false if the frame cannot be kept. */
static bool keep(struct outer_frames *outer, const struct rule_cache *cache, uintptr_t pc,
                 uint32_t stack_pointer)
{
    const struct outer_frame *caller = &outer->frames[outer->count - 1];
    union rule rule;
    if (rule_cache_read(&cache->entries[rule_cache_slot(pc - 1)], &rule) !=
        ((pc - 1) ^ NEVER_UNLOADED))
        return false;
    uint32_t passed_on = rule.frame_slot ? 0 : caller->frame_pointer;
    uint32_t own =
        rule.cfa_register == REGISTER_FRAME ? caller->stack_pointer + rule.cfa_offset : 0;
    outer->frames[outer->count++] = (struct outer_frame){
        .pc = pc,
        .stack_pointer = stack_pointer,
        .frame_pointer = own ? own : passed_on,
        .return_slot = rule.return_slot,
        .frame_slot = caller->frame_pointer ? rule.frame_slot : 0,
    };
    return true;
}

HOT void outer_frames_finish(struct outer_frames *outer, uintptr_t high,
                             const struct rule_cache *cache, struct stack *stack, uint32_t first)
{
    const uint32_t walked = stack->depth, room = stack->capacity - walked;
    const uint32_t count = outer->count < room ? outer->count : room;
    const struct outer_frame *innermost = &outer->frames[outer->count - 1];
    uint64_t *frames = stack->frames;
    for (uint32_t i = 0; i < count; i++)
        frames[walked + i] = (innermost - i)->pc;
    for (uint32_t i = 0; stack->stack_pointers && i < count; i++)
        stack->stack_pointers[walked + i] = high - (innermost - i)->stack_pointer;
    stack->depth += count;
    stack->cut = count < outer->count ? FORMAT_CUT_DEPTH : FORMAT_CUT_NONE;

    for (uint32_t depth = walked; depth > first && outer->count < MOST_OUTER_FRAMES; depth--)
        if (!keep(outer, cache, frames[depth - 1], outer->walked[(depth - 1) % MOST_OUTER_FRAMES]))
            break;
}
