#include "base/signal_set.h"

/* The linker defines the bounds of this section. */
__attribute__((section("nprof_unblock"), flatten, noinline)) void
signal_mask_restore(const signal_set *mask)
{
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof *mask);
}

bool signal_mask_is_restored_at(uintptr_t address)
{
    extern const char __start_nprof_unblock[] __attribute__((visibility("hidden")));
    extern const char __stop_nprof_unblock[] __attribute__((visibility("hidden")));
    return address >= (uintptr_t)__start_nprof_unblock && address < (uintptr_t)__stop_nprof_unblock;
}
