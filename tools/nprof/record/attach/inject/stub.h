/* The code that a borrowed thread runs. It needs nothing of nprof to find its way back:
 *
 *  1. It blocks signals, moves to a stack of its own and keeps errno and the vector registers.
 *  2. It makes the control file, and stops for the tracer, which fills it.
 *  3. It starts a thread that loads the library and calls its entry. If it is the process's only
 *     thread, it waits for that one.
 *  4. It undoes step 1 and stops again for the tracer, which puts its registers back. The kernel
 * then goes on with an interrupted call as if nothing had happened.
 *  5. If the tracer has died, it puts them back itself.
 *
 * To stop for the tracer, it sends itself a signal that the process ignores. */
#pragma once

/* For the assembler: offsets in struct stub_data, which follows the code. */
#define DATA_ERRNO_LOCATION 0
#define DATA_OPEN 8
#define DATA_OPEN_FLAGS 16
#define DATA_LAST_ERROR 24
#define DATA_ENTRY_OFFSET 32
#define DATA_ENTRY 40
#define DATA_RESUME 48
#define DATA_FEATURES 56
#define DATA_NAME 64
#define DATA_PATH 80

#define STUB_STACK_SIZE 0x40000
#define STUB_STATE_SIZE 0x8000 /* for the vector registers, above the stack */
#define STUB_TIMEOUT_ROOM 32   /* below the red zone, for stop.c's copy of a timeout */
#define STUB_MESSAGE_SIZE 400
#define STUB_HAS_XSAVE 1
#define STUB_HAS_SHADOW_STACK 2

#ifndef __ASSEMBLER__

#include "record/target/stop.h"

/* The addresses are the target's. */
struct stub_data {
    uint64_t errno_location;
    uint64_t open, open_flags; /* dlopen */
    uint64_t last_error;       /* dlerror, or 0 */
    uint64_t entry_offset;     /* in the library */
    uint64_t entry;            /* if the library is there already; or else 0 */
    uint64_t resume, features; /* the processor's own */
    char name[16];             /* of the control file */
    char path[48];             /* to it */
};

/* The rest of what the code is told, in registers. */
struct stub_call {
    uint64_t start;  /* pthread_create, or stub_load_here */
    uint64_t finish; /* pthread_join, pthread_detach or stub_do_nothing */
    uint32_t request_offset;
    int lowest_descriptor; /* for the control file; 0 leaves it where it is */
    int signal;
    uint64_t mask;
};

extern const char stub_start[], stub_masked[], stub_stop[], stub_stopped[], stub_load_here[],
    stub_do_nothing[], stub_end[];

/* What a thread needs to get back from the stub. */
struct stub_visit {
    Registers registers; /* to enter it with */
    uint64_t frame;      /* on the thread's own stack */
    uint64_t saved_mask; /* where the stub keeps the thread's signal mask */
    GBytes *contents;    /* of the frame */
};

/* Fills `visit`, and the processor's part of `data`. False if the thread's state cannot be kept. */
bool stub_prepare(const struct stopped_thread *thread, uint64_t code, const struct stub_call *call,
                  struct stub_data *data, struct stub_visit *visit);

/* At a stop: the control file or minus an error number, and whether it is the second stop. */
long stub_result(const Registers *registers);
bool stub_is_leaving(const Registers *registers, const struct stub_visit *visit);

/* Puts back what the stub has not, at the second stop. */
bool stub_leave(struct stopped_thread *thread, const struct stub_visit *visit);

#endif
