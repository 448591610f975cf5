/* The library's parts, as C++ can call them: their own headers use C's atomics. */
#pragma once

#include <linux/filter.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* host_shims.c */

/* Reads the variable SETTING. Returns UINT64_MAX if it is refused. */
uint64_t shim_read_setting(int kind);

/* Adds 1 to `*counter` under one of the library's locks. */
void shim_count_under_lock(long *counter);

/* pthread_sigmask as the host sees it, while SIGPROF is needed. */
int shim_change_mask(int how, const sigset_t *set, sigset_t *previous);

/* Shows the filter to the library, without installing it. */
struct shim_verdict {
    bool has_ended, refuses_openat, refuses_threads;
};
struct shim_verdict shim_expect_filter(const struct sock_fprog *program);

/* The result with which a sample ends a call that the thread is about to make, or 1 if it leaves
 * the call alone. */
struct shim_call {
    long number, arguments[4];
    bool is_other_instruction;
};
long shim_sample_before(struct shim_call call);

/* record_shims.c */

struct shim_table;
struct shim_table *shim_table_new(size_t max_words);
/* The first word is the one that takes no part in comparing. Returns its position, or 0. */
size_t shim_table_intern(struct shim_table *table, const uint64_t *words, size_t count);
void shim_table_free(struct shim_table *table);

/* Returns 0 or an error number. */
int shim_recording_open(const char *path);
void shim_recording_add(const uint64_t *frames, uint32_t depth, int64_t count);
void shim_recording_flush(void);
void shim_recording_note_slow_disk(void);
void shim_recording_close(void);

/* unwind_shims.c */

struct shim_rule {
    enum {
        SHIM_NO_TABLE,
        SHIM_SIMPLE,
        SHIM_REALIGNED,
        SHIM_OUTERMOST,
        SHIM_COMPLEX,
        SHIM_SIGNAL_FRAME
    } kind;
    bool is_from_frame_pointer;
    unsigned offset, return_slot, frame_slot;
};

/* The rule at `distance` from `tables`, which begin with .eh_frame_hdr. */
struct shim_rule shim_rule_at(const unsigned char *tables, size_t size, int64_t distance);

/* Has libunwind take one step there. Returns whether it could. */
bool shim_libunwind_step(const unsigned char *tables, size_t size, int64_t distance);

struct shim_registers {
    unsigned stack, frame, return_address;
};
extern const struct shim_registers SHIM_REGISTERS;

/* The callers of this function. Returns how many, negated if the stack is cut. */
int shim_backtrace(uint64_t *frames, int capacity);

/* Unwinds from made-up registers. Returns the depth. */
int shim_unwind_from(uintptr_t pc, uintptr_t stack_pointer, uintptr_t others);

#ifdef __cplusplus
}
#endif
