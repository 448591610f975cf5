/* The kernel's numbers that the library uses, for building with headers as old as Linux 3.10's. */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define CALL_NUMBER(x86_64, aarch64) x86_64
#else
#define CALL_NUMBER(x86_64, aarch64) aarch64
#endif

#ifndef SYS_getrandom
#define SYS_getrandom CALL_NUMBER(318, 278)
#endif
#ifndef SYS_renameat2
#define SYS_renameat2 CALL_NUMBER(316, 276)
#endif
#ifndef SYS_seccomp
#define SYS_seccomp CALL_NUMBER(317, 277)
#endif
#ifndef SYS_memfd_create
#define SYS_memfd_create CALL_NUMBER(319, 279)
#endif
#ifndef SYS_execveat
#define SYS_execveat CALL_NUMBER(322, 281)
#endif
#ifndef SYS_preadv2
#define SYS_preadv2 CALL_NUMBER(327, 286)
#endif
#ifndef SYS_pwritev2
#define SYS_pwritev2 CALL_NUMBER(328, 287)
#endif
#ifndef SYS_rseq
#define SYS_rseq CALL_NUMBER(334, 293)
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif
#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif
#ifndef CLONE_CLEAR_SIGHAND
#define CLONE_CLEAR_SIGHAND 0x100000000ULL
#endif
#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE (1U << 1)
#endif
#ifndef F_OFD_GETLK
#define F_OFD_GETLK 36
#endif
#ifndef F_OFD_SETLK
#define F_OFD_SETLK 37
#endif
#ifndef F_OFD_SETLKW
#define F_OFD_SETLKW 38
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MFD_CLOEXEC
#define MFD_CLOEXEC 1U
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
#ifndef RENAME_EXCHANGE
#define RENAME_NOREPLACE (1 << 0)
#define RENAME_EXCHANGE (1 << 1)
#endif
#ifndef SECCOMP_FILTER_FLAG_TSYNC
#define SECCOMP_FILTER_FLAG_TSYNC (1UL << 0)
#endif
#ifndef SECCOMP_RET_ACTION_FULL
#define SECCOMP_RET_ACTION_FULL 0xffff0000U
#endif
#ifndef SECCOMP_RET_LOG
#define SECCOMP_RET_LOG 0x7ffc0000U
#endif
#ifndef SECCOMP_SET_MODE_FILTER
#define SECCOMP_SET_MODE_FILTER 1
#endif
#ifndef SECCOMP_SET_MODE_STRICT
#define SECCOMP_SET_MODE_STRICT 0
#endif
