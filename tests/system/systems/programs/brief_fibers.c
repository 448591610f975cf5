/* Sleeps deep inside fibers, and unmaps the stack of each as soon as it wakes. */
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

enum {
    FIBERS = 5000,
    DEPTH = 900,
    STACK_SIZE = 64 * 1024
};

static ucontext_t scheduler, fiber;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth) {
        descend(depth - 1);
    } else {
        nap();
        swapcontext(&fiber, &scheduler);
    }
    __asm__ volatile("");
}

static void begin(void)
{
    descend(DEPTH);
}

static void run_fiber(void *stack)
{
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&fiber, begin, 0);
    swapcontext(&scheduler, &fiber);
}

int main(void)
{
    for (int turn = 0; turn < FIBERS; turn++) {
        void *stack =
            mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (stack == MAP_FAILED)
            return 1;
        run_fiber(stack);
        munmap(stack, STACK_SIZE);
        nap();
    }
    puts("done");
    return 0;
}
