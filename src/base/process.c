#include "base/process.h"

#include "base/kernel/system.h"

#include <stdatomic.h>

enum {
    UNCLAIMED = 0,
    ABANDONED = -1
};
static _Atomic pid_t owner;

void process_claim(void)
{
    if (owner != ABANDONED)
        owner = current_process_id();
}

void process_abandon(void)
{
    owner = ABANDONED;
}

bool process_is_ours(void)
{
    return owner > 0 && owner == current_process_id();
}

bool process_is_claimed(void)
{
    return owner != UNCLAIMED;
}

bool process_is_abandoned(void)
{
    return owner == ABANDONED;
}
