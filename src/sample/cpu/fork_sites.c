#include "sample/cpu/fork_sites.h"

#include "base/events.h"
#include "base/hash.h"
#include "base/hot.h"
#include "signals/fallback_signal.h"
#include "signals/frame.h"
#include "signals/signals.h"

#include <sys/mman.h>

#define BRIEF_LIFE (40 * MILLISECOND)

enum {
    SITE_COUNT = 128,
    /* About 5 are ours and glibc's. More would tell apart the levels of a recursion. */
    SITE_DEPTH = 12
};

struct fork_site {
    _Atomic uint64_t stack_hash;
    atomic_bool has_kept_handler, has_reset_handler;
    struct pool_account pool;
};

static struct fork_site *_Atomic sites;
static bool is_first_process;
HOT_DATA static struct fork_site *site_on_trial;
static struct fork_site *own_site;

/* Returns 0 if the stack cannot be walked. */
__attribute__((noinline)) static uint64_t hash_own_stack(void)
{
    uint64_t frames[SITE_DEPTH];
    struct stack stack = {.frames = frames, .capacity = SITE_DEPTH};
    struct registers registers;
    registers_capture(&registers);
    unwind(&registers, NULL, &stack);
    return stack.cut && stack.cut != FORMAT_CUT_DEPTH ? 0 : hash_words(0, frames, stack.depth);
}

static struct fork_site *find_site(uint64_t hash)
{
    for (size_t i = 0; sites && hash && i < SITE_COUNT; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&sites[i].stack_hash, &found, hash) || found == hash)
            return &sites[i];
    }
    return NULL;
}

struct pool_account *fork_sites_enter(void)
{
    site_on_trial = fork_sites_is_trusted() ? NULL : own_site;
    return own_site ? &own_site->pool : NULL;
}

bool fork_sites_has_brief_children(void)
{
    return own_site && own_site->pool.longest_life && own_site->pool.longest_life < BRIEF_LIFE;
}

bool fork_sites_is_trusted(void)
{
    return own_site && own_site->has_kept_handler && !own_site->has_reset_handler;
}

HOT void fork_sites_note_sample(void)
{
    if (site_on_trial)
        fork_sites_note_end();
}

void fork_sites_note_end(void)
{
    site_on_trial = NULL;
    if (!own_site)
        return;
    if ((uintptr_t)kernel_action_of(signals_sampling()).handler == (uintptr_t)borrowed_entry)
        own_site->has_kept_handler = true;
    else
        own_site->has_reset_handler = true;
}

int64_t fork_sites_take_unrecorded(void)
{
    int64_t time = 0;
    for (size_t i = 0; is_first_process && i < SITE_COUNT; i++)
        time += atomic_exchange(&sites[i].pool.unrecorded_ns, 0);
    return time;
}

static void map_sites(void)
{
    size_t size = SITE_COUNT * sizeof(struct fork_site);
    struct fork_site *none = NULL;
    void *page = memory_map_as(size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (page && atomic_compare_exchange_strong(&sites, &none, page))
        is_first_process = true;
    else if (page)
        system_call(SYS_munmap, page, size);
}

/* The walk is the parent's, whose caches it fills for every later child. */
static void before_fork(void)
{
    if (!thread_current || !signals_borrowed())
        return;
    BLOCK_SIGNALS(saved);
    if (!sites)
        map_sites();
    thread_current->fork_site = find_site(hash_own_stack());
}

static void after_fork_in_parent(void)
{
    if (thread_current)
        thread_current->fork_site = NULL;
}

static void after_fork(void)
{
    is_first_process = false;
    site_on_trial = NULL;
    own_site = thread_current ? thread_current->fork_site : NULL;
    after_fork_in_parent();
}

ON_PROCESS_EVENTS(.before_fork = before_fork, .after_fork_in_parent = after_fork_in_parent,
                  .after_fork = after_fork);
