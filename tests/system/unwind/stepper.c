/* Preloaded into a program with one thread, it single-steps from one raise(SIGTRAP) to the next.
 * It keeps its own list of the calls under way, and at every STRIDEth instruction compares that
 * with what the unwinder finds. It prints how many stacks were whole, cut and wrong. */
#include "unwind/unwind.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CAPACITY = 256,
    EXAMPLES = 5,
    TRAP_FLAG = 0x100,
    LONGEST_INSTRUCTION = 15
};

static struct stack_extent extent;
static struct outer_frames outer;
static struct {
    uintptr_t slot, address;
} calls[CAPACITY];
static unsigned call_count;
static uintptr_t last_pc, last_stack_pointer;
static long stride, steps, whole;
static struct faults {
    long count;
    uintptr_t places[EXAMPLES];
} cut, wrong;

static void follow_calls(uintptr_t pc, uintptr_t stack_pointer)
{
    while (call_count && calls[call_count - 1].slot < stack_pointer)
        call_count--;
    uintptr_t top = stack_word(stack_pointer);
    if (stack_pointer == last_stack_pointer - sizeof top && top != pc &&
        top - last_pc - 1 < LONGEST_INSTRUCTION) {
        calls[call_count].slot = stack_pointer;
        calls[call_count++].address = top;
    }
    last_pc = pc;
    last_stack_pointer = stack_pointer;
}

static void note(struct faults *faults, uintptr_t address)
{
    faults->places[faults->count++ % EXAMPLES] = address;
}

static void print_places(const char *kind, const struct faults *faults)
{
    Dl_info object;
    for (int i = 0; i < EXAMPLES && dladdr((void *)faults->places[i], &object); i++)
        fprintf(stderr, "%s at %s+%#lx\n", kind, object.dli_fname,
                faults->places[i] - (uintptr_t)object.dli_fbase);
}

static void compare(const ucontext_t *context)
{
    uint64_t frames[CAPACITY];
    struct stack stack = {
        .outer = &outer, .frames = frames, .capacity = CAPACITY, .wants_process_addresses = true};
    struct registers registers;
    registers_from_context(&registers, context);
    unwind(&registers, &extent, &stack);
    unsigned same = 0;
    while (same < call_count && same + 1 < stack.depth &&
           frames[same + 1] == calls[call_count - 1 - same].address)
        same++;
    if (same == call_count && !stack.cut)
        whole++;
    else if (same < call_count && (same + 1 < stack.depth || !stack.cut))
        note(&wrong, frames[same]);
    else
        note(&cut, frames[stack.depth - 1]);
}

static void on_trap(int number, siginfo_t *details, void *context)
{
    (void)number;
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (details->si_code == SI_TKILL) {
        saved[REG_EFL] ^= TRAP_FLAG;
        call_count = 0;
        return;
    }
    follow_calls(saved[REG_RIP], saved[REG_RSP]);
    if (++steps % stride == 0)
        compare(context);
}

__attribute__((constructor)) static void begin(void)
{
    const char *setting = getenv("STRIDE");
    if (!setting)
        abort();
    unwind_init();
    stride = strtol(setting, NULL, 10);
    stack_extent_init(&extent);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
}

__attribute__((destructor)) static void end(void)
{
    print_places("cut", &cut);
    print_places("wrong", &wrong);
    printf("%ld %ld %ld\n", whole, cut.count, wrong.count);
}
