#include "sample/cpu/ledger.h"

#include "base/hash.h"
#include "base/hot.h"
#include "record/recording.h"
#include "sample/cpu/perf_clock.h"
#include "sample/cpu/user_clock.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"

#include <sys/resource.h>

#define LEAST_YOUTH (20 * MILLISECOND)

/* With ticks 10 ms apart at the most, chance does not explain more unrecorded time than this. */
#define MOST_UNRECORDED (60 * MILLISECOND)

#define LONG_IN_USER_CODE (400 * MILLISECOND)

/* perf's samples work off a difference in about this time. They grow by at most an eighth, for the
 * interrupts that they miss: more than that is a system call that the ticks have missed. */
#define PERF_CORRECTION_TIME (40 * MILLISECOND)

/* These count steps, each a tick or a period, whichever is longer. */
enum {
    BRIEF_STEPS = 10,          /* a shorter life cannot correct its own sampling error */
    POOL_CORRECTION_STEPS = 8, /* samples work off a pool in about this time */
    MOST_POOLED_STEPS = 24,    /* beyond that, too few samples would stand for too much */
    MOST_ERROR_STEPS = 3       /* of a brief process; more than this is not chance */
};

/* Ticks work off a difference in about this many, and at once what goes beyond as many ticks. */
enum {
    CORRECTION_TICKS = 4
};

HOT_DATA static struct {
    struct ledger_options options;
    int64_t step;
    int64_t started_at, process_base; /* on its CPU clock; the second moves on by what is closed */
    int64_t carry;                    /* what rounding has left, with no owner */
    int64_t startup_error;            /* what rounding has left of the startup */
} ledger;
LARGE static struct pools pools;

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static int64_t most_unrecorded(void)
{
    return MOST_UNRECORDED + 2 * sampler.period;
}

static bool is_brief(int64_t life)
{
    return life < BRIEF_STEPS * ledger.step;
}

/* Any number in a period, around 0. */
static int64_t dither(void)
{
    uint64_t seed = time_now(CLOCK_MONOTONIC);
    return (int64_t)random_below(&seed, sampler.period) - sampler.period / 2;
}

void ledger_start(const struct ledger_options *options)
{
    pools_clear(&pools, FORMAT_STATE_RUNNING);
    ledger.options = *options;
    ledger.step = options->tick > sampler.period ? options->tick : sampler.period;
    ledger.started_at = ledger.process_base = time_now(CLOCK_PROCESS_CPUTIME_ID);
    ledger.carry = ledger.startup_error = 0;
}

void ledger_record_startup(int64_t since)
{
    if (!sampler_takes_every_thread() || since > ledger.started_at)
        return;
    /* Only among many does a fraction of a period add up to anything. */
    int64_t time = ledger.started_at - since;
    int64_t count = sampler_nearest_periods(time + (ledger.options.is_one_of_many ? dither() : 0));
    count = count < 0 ? 0 : count;
    ledger.startup_error = time - count * sampler.period;
    struct thread *thread = thread_current;
    if (thread && count) {
        HOLD(&thread->lock);
        sampler_select(thread, true);
        sampler_record_loss(FORMAT_LOST_STARTUP, FORMAT_STATE_RUNNING, thread, 0, count);
    }
}

struct pool_account *ledger_pool_of(const struct thread *thread)
{
    return ledger.options.siblings && thread->id == current_process_id()
               ? ledger.options.siblings
               : pools_account(&pools, thread);
}

void ledger_open(struct thread *thread, int64_t now)
{
    struct thread_clock *clock = &thread->clock;
    clock->is_running = true;
    clock->is_selected = false;
    clock->account = (struct cpu_account){
        .base = now,
        .last_reading = now,
        .in_kernel_at = now,
        .rounding_point = random_below(&thread->random, sampler.period),
        .pool = ledger_pool_of(thread),
    };
    thread->last_sample.depth = 0;
    thread->name[0] = '\0';
}

/* The part of the difference that the spacing of the samples does not explain. */
static int64_t drift_of(const struct thread *thread)
{
    int64_t slack = ledger.options.tick + (thread->clock.perf.page ? sampler.period : 0);
    int64_t difference = thread->clock.account.unweighed_ns;
    return difference - clamp(difference, -slack, slack);
}

void ledger_advance(struct thread *thread, int64_t reading)
{
    struct cpu_account *account = &thread->clock.account;
    account->unweighed_ns += reading - account->last_reading;
    account->last_reading = reading;
    account->perf_since_reading = 0;
    account->drift = drift_of(thread);
}

bool ledger_read_clock(struct thread *thread)
{
    /* An earlier time is that of a new thread with the same id. */
    int64_t now = thread_cpu_time(thread);
    if (now < 0 || now < thread->clock.account.last_reading)
        return false;
    ledger_advance(thread, now);
    return true;
}

HOT int64_t ledger_total(const struct thread *thread)
{
    return thread->clock.account.last_reading - thread->clock.account.base;
}

bool ledger_is_young(const struct thread *thread)
{
    return ledger_total(thread) < LEAST_YOUTH || ledger_total(thread) < 2 * sampler.period;
}

HOT bool ledger_stays_in_user_code(const struct thread *thread)
{
    const struct cpu_account *account = &thread->clock.account;
    return account->last_reading - account->in_kernel_at > LONG_IN_USER_CODE;
}

HOT bool ledger_needs_every_tick(const struct thread *thread)
{
    /* Half as much to go back, so that a thread near the limit does not keep changing. */
    int64_t most = CORRECTION_TICKS * ledger.options.tick / (thread->clock.interval ? 1 : 2);
    return thread->clock.account.drift > most;
}

/* On a crowded machine a thread can be switched out before each tick, as when it reads its CPU
 * clock. That hides no part of its work in particular, as sleeping through the ticks would. */
RARE static bool is_crowded_out(const struct thread *thread)
{
    struct rusage usage = {0};
    if (thread == thread_current)
        system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw > usage.ru_nvcsw;
}

/* Time that no sample saw is blamed on none. */
RARE static void record_unseen(struct thread *thread)
{
    int64_t count = drift_of(thread) / sampler.period;
    thread->clock.account.unweighed_ns -= count * sampler.period;
    recordings_add_clocks(FORMAT_CLOCK_IN_STEP);
    if (sampler_select(thread, true))
        sampler_record_loss(FORMAT_LOST_UNSAMPLED, FORMAT_STATE_RUNNING, thread,
                            (uintptr_t)thread->routine, count);
}

static void take_interval(struct thread *thread, int64_t interval)
{
    if ((thread->clock.account.unweighed_ns -= interval) > most_unrecorded() &&
        !is_crowded_out(thread))
        record_unseen(thread);
}

/* A period is recorded when the weights pass a random point in it. Where every tick is a sample, a
 * point that stays would pick the same ticks from every few, so there it moves. Whether it moves
 * must not depend on the sample that passed it, or that kind of sample would be short-changed. */
HOT static int64_t round_weight(struct thread *thread, int64_t weight)
{
    struct cpu_account *account = &thread->clock.account;
    bool point_moves = !perf_clock_samples(thread) && !thread->clock.interval &&
                       sampler.period > ledger.options.tick;
    int64_t count = 0;
    account->unrecorded_ns += weight;
    while (account->unrecorded_ns > account->rounding_point) {
        int64_t whole = account->unrecorded_ns / sampler.period;
        count += whole ? whole : 1;
        account->unrecorded_ns -= (whole ? whole : 1) * sampler.period;
        if (point_moves)
            account->rounding_point = random_below(&thread->random, sampler.period);
    }
    return count;
}

HOT static int64_t weigh(struct thread *thread, int64_t interval, int64_t correction)
{
    struct cpu_account *account = &thread->clock.account;
    account->unweighed_ns -= correction;
    int64_t weight = interval + correction;
    if (is_brief(ledger_total(thread)) &&
        (thread->clock.is_selected || sampler_takes_every_thread())) {
        int64_t part = interval < ledger.step ? interval : ledger.step;
        int64_t share = account->pool->unrecorded_ns / POOL_CORRECTION_STEPS * part / ledger.step;
        share = share < -weight ? -weight : share;
        account->pool->unrecorded_ns -= share;
        weight += share;
    }
    return round_weight(thread, weight);
}

HOT int64_t ledger_weigh_tick(struct thread *thread, int64_t interval)
{
    take_interval(thread, interval);
    int64_t drift = drift_of(thread), gradual = CORRECTION_TICKS * ledger.options.tick;
    if (drift > ledger.options.tick && is_crowded_out(thread))
        gradual = 0;
    gradual = drift < gradual ? drift : gradual;
    int64_t correction = drift - gradual + gradual / CORRECTION_TICKS;
    return weigh(thread, interval, correction < -interval ? -interval : correction);
}

HOT int64_t ledger_weigh_perf(struct thread *thread, int64_t interval)
{
    take_interval(thread, interval);
    struct cpu_account *account = &thread->clock.account;
    account->perf_since_reading += interval;
    /* While ticks find the thread in the kernel, the difference is theirs, until they are down to
     * nothing: perf's clock also runs while a hypervisor has taken the processor away. */
    int64_t drift = account->drift;
    if (!ledger_stays_in_user_code(thread))
        drift = clamp(drift + CORRECTION_TICKS * ledger.options.tick, INT64_MIN, 0);
    int64_t correction =
        clamp(drift * interval / (PERF_CORRECTION_TIME + interval), -interval, interval / 8);
    account->drift -= correction;
    return weigh(thread, interval, correction);
}

/* If so, the next of them has a better stack for the kernel's time than user code has. */
static bool ticks_find_kernel(const struct thread *thread)
{
    int64_t found = thread->clock.ticks.kernel - thread->clock.kernel_base;
    return found >= CORRECTION_TICKS * ledger.options.tick && !ledger_stays_in_user_code(thread);
}

HOT int64_t ledger_take_missed(struct thread *thread)
{
    struct cpu_account *account = &thread->clock.account;
    if (account->drift <= CORRECTION_TICKS * ledger.options.tick || ticks_find_kernel(thread) ||
        !is_crowded_out(thread))
        return 0;
    int64_t missed = account->unweighed_ns > 0 ? account->unweighed_ns : 0;
    account->unweighed_ns -= missed;
    account->drift = 0;
    return round_weight(thread, missed);
}

static int64_t unrecorded_of(const struct thread *thread)
{
    return thread->clock.account.unweighed_ns + thread->clock.account.unrecorded_ns;
}

/* Takes all that is not yet recorded. For a thread that is not selected, that is nothing. */
static int64_t take_unrecorded(struct thread *thread)
{
    struct cpu_account *account = &thread->clock.account;
    int64_t time = unrecorded_of(thread);
    account->unweighed_ns = account->unrecorded_ns = account->drift = 0;
    if (thread->is_ours)
        return 0;
    bool is_known = sampler_takes_every_thread() && (thread->name[0] || time < sampler.period / 2);
    return is_known || sampler_select(thread, thread == thread_current) ? time : 0;
}

/* Records `time` to the nearest period, at the thread's last stack if that is recent enough.
 * Returns the remainder. */
static int64_t charge(struct thread *thread, int64_t time, bool is_recent)
{
    if (!is_recent && thread->clock.has_timer && thread->last_sample.depth)
        is_recent = is_crowded_out(thread);
    int64_t count = sampler_nearest_periods(time);
    /* On the user clock every tick in user code brings a signal, so a longer gap has had none. */
    bool was_in_kernel = user_clock_is_needed && thread->clock.has_timer &&
                         time > 2 * (sampler.period + ledger.options.tick);
    if (thread->last_sample.depth && is_recent && !was_in_kernel) {
        recordings_add(&thread->last_sample, count);
    } else if (count > 0) {
        if (!thread->name[0])
            sampler_select(thread, thread == thread_current);
        bool had_signals = thread->clock.has_timer && (is_recent || thread->last_sample.depth);
        enum format_loss cause = had_signals ? FORMAT_LOST_UNSAMPLED : FORMAT_LOST_NO_SIGNAL;
        if (thread->clock.has_timer && !is_recent && !was_in_kernel)
            recordings_add_clocks(FORMAT_CLOCK_IN_STEP);
        sampler_record_loss(was_in_kernel ? FORMAT_LOST_KERNEL : cause, FORMAT_STATE_RUNNING,
                            thread, (uintptr_t)thread->routine, count);
    } else {
        count = 0;
    }
    return time - count * sampler.period;
}

void ledger_record_as_lost(struct thread *thread)
{
    if (unrecorded_of(thread) >= sampler.period) {
        int64_t time = take_unrecorded(thread);
        thread->clock.account.unweighed_ns += charge(thread, time, false);
    }
}

static void leave_to_siblings(int64_t error)
{
    struct pool_account *siblings = ledger.options.siblings;
    if (siblings && atomic_fetch_add(&siblings->unrecorded_ns, error) + error >
                        MOST_POOLED_STEPS * ledger.step) {
        recordings_add_clocks(FORMAT_CLOCK_IN_STEP);
        ledger.carry = sampler_record_unowned(
            FORMAT_STATE_RUNNING, 0, ledger.carry + atomic_exchange(&siblings->unrecorded_ns, 0));
    }
}

void ledger_close(struct thread *thread)
{
    ledger_read_clock(thread);
    int64_t life = ledger_total(thread), time = take_unrecorded(thread);
    ledger.process_base += life;
    pool_note_life(thread->clock.account.pool, life);
    if (!is_brief(life) || !thread->clock.has_timer)
        ledger.carry = charge(thread, ledger.carry + time, time < most_unrecorded());
    else if (thread->clock.account.pool == ledger.options.siblings)
        leave_to_siblings(time);
    else if (pools_add(&pools, thread, &thread->last_sample, time, MOST_POOLED_STEPS * ledger.step))
        recordings_add_clocks(FORMAT_CLOCK_IN_STEP);
    thread->clock.is_running = false;
}

int64_t ledger_reconcile(int64_t process_time, int64_t accounted)
{
    int64_t unaccounted = process_time - ledger.process_base - accounted;
    if (unaccounted <= 0)
        return 0;
    ledger.process_base += unaccounted;
    if (sampler_takes_every_thread())
        ledger.carry = sampler_record_unowned(FORMAT_STATE_RUNNING, 0, ledger.carry + unaccounted);
    return unaccounted;
}

/* Takes out of the accounts what is no more than sampling error, and returns it. */
static int64_t take_sampling_error(void)
{
    int64_t most = MOST_ERROR_STEPS * ledger.step, error = pools_take_all_below(&pools, most);
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        if (thread->clock.is_running && thread->clock.has_timer && unrecorded_of(thread) < most)
            error += take_unrecorded(thread);
    }
    return error;
}

static void settle_threads(bool with_stack)
{
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        if (thread->clock.is_running && (thread->last_sample.depth > 0) == with_stack) {
            int64_t time = take_unrecorded(thread);
            if (time)
                ledger.carry = charge(thread, ledger.carry + time, time < most_unrecorded());
        }
    }
}

void ledger_settle(int64_t more)
{
    int64_t life = time_now(CLOCK_PROCESS_CPUTIME_ID) - ledger.started_at, offset = 0;
    more += ledger.startup_error;
    ledger.startup_error = 0;
    if (ledger.options.siblings)
        pool_note_life(ledger.options.siblings, life);
    if (ledger.options.is_one_of_many && is_brief(life)) {
        leave_to_siblings(more + take_sampling_error());
        /* What is left has no stack, and is rounded at random so that many of its like add up. */
        offset = dither();
        ledger.carry = sampler_record_unowned(FORMAT_STATE_RUNNING, 0, ledger.carry + offset);
        more = 0;
    } else if (more > sampler.period) {
        more = sampler_record_unowned(FORMAT_STATE_RUNNING, 0, more);
    }
    ledger.carry = pools_drain(&pools, ledger.carry + more);
    /* Threads with a stack go last, since only they can give a period back. */
    settle_threads(false);
    settle_threads(true);
    ledger.carry -= offset;
}
