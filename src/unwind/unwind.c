#include "unwind/unwind.h"

#include "base/hot.h"
#include "unwind/cfi/libunwind_step.h"
#include "unwind/guess/frame_search.h"
#include "unwind/guess/return_address.h"
#include "unwind/walk.h"

bool unwind_wants_libunwind = true;

void unwind_init(void)
{
    return_address_init();
    objects_init();
    if (unwind_wants_libunwind)
        libunwind_load();
}

RARE static void find_frame_pointers(struct walk *walk)
{
    while (walk->needs_frame_pointer) {
        uintptr_t frame_pointer =
            frame_search(walk->stopped_at.address, walk->stopped_at.rule,
                         walk->registers.values[REGISTER_STACK], &walk->reader);
        if (!frame_pointer)
            break;
        walk_resume(walk, frame_pointer);
    }
}

HOT void unwind(const struct registers *start, struct stack_extent *extent, struct stack *stack)
{
    struct walk walk;
    walk_start(&walk, start, extent, stack);
    if (stack->cut == FORMAT_CUT_NONE)
        return;
    find_frame_pointers(&walk);
    if (stack->cut == FORMAT_CUT_BAD_FRAME) {
        walk_distrust_last_table(&walk);
        find_frame_pointers(&walk);
    }
}
