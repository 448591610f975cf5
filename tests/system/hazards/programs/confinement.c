/* What a program may do to its privileges, its system calls and its view of the file system. */
#include "scenario.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mount.h>

static void become_nobody(void)
{
    REQUIRE(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

SCENARIO(workers_drop_privileges, PROFILES(3))
{
    for (int worker = 0; worker < 2; worker++)
        IN_CHILD(become_nobody(); closefrom(3); finish(start(working_thread, USUAL_WORK / 2)));
}

SCENARIO(drops_privileges_and_then_forks, NO_PROFILE, COMPLAINS)
{
    become_nobody();
    IN_CHILD(work(USUAL_WORK / 2.0));
}

SCENARIO(keeps_a_capability_across_setuid)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct kept[2] = {{1 << CAP_SETGID, 1 << CAP_SETGID, 0}};
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && setuid(NOBODY) == 0);
    REQUIRE(syscall(SYS_capset, &header, kept) == 0);
    CHECK(setgid(NOBODY) == 0);
    work(USUAL_WORK);
}

/* Other users get these rights in a namespace of their own. */
static void enter_namespaces(int flags)
{
    REQUIRE(unshare(flags | (getuid() ? CLONE_NEWUSER : 0)) == 0);
}

SCENARIO(changes_its_root)
{
    enter_namespaces(0);
    REQUIRE(mkdir("jail", 0700) == 0 && chroot("jail") == 0 && chdir("/") == 0);
    closefrom(3);
    finish(start(working_thread, USUAL_WORK));
}

SCENARIO(hides_proc)
{
    enter_namespaces(CLONE_NEWNS);
    REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("none", "/proc", "tmpfs", 0, NULL) == 0);
    IN_CHILD(finish(start(working_thread, USUAL_WORK)));
}

static void work_with_the_folder_hidden(void)
{
    char folder[4096];
    CHECK(getcwd(folder, sizeof folder));
    enter_namespaces(CLONE_NEWNS);
    REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("none", folder, "tmpfs", 0, NULL) == 0);
    work(USUAL_WORK);
}

/* A child makes its file late if those that were forked here before it were brief. */
SCENARIO(mounts_over_the_folder_in_a_later_child)
{
    for (volatile int turn = 0; turn < 3; turn++)
        IN_CHILD(if (turn == 2) work_with_the_folder_hidden());
}

#ifdef __x86_64__
/* Reading the processor's counter then faults, also inside the vDSO. */
SCENARIO(forbids_the_time_stamp_counter, X86_64)
{
    REQUIRE(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    void *volatile block = malloc(20 << 20);
    work(USUAL_WORK);
    free(block);
}

/* As Wine does: while the selector is set, every system call raises SIGSYS instead. */
SCENARIO(dispatches_its_own_system_calls, X86_64, NO_PROFILE)
{
    const int set_dispatch = 59;
    static volatile char selector;
    REQUIRE(prctl(set_dispatch, 1, 0, 0, &selector) == 0);
    selector = 1;
    spin(100000000);
    selector = 0;
}
#endif

SCENARIO(enters_a_user_namespace)
{
    work(USUAL_WORK / 2.0);
    REQUIRE(unshare(CLONE_NEWUSER) == 0);
    work(USUAL_WORK / 2.0);
}

static int be_the_first_process(void *unused)
{
    CHECK(getpid() == 1);
    raise(SIGPROF); /* which the kernel ignores for process 1 */
    work(USUAL_WORK / 2.0);
    return unused != NULL;
}

SCENARIO(has_two_children_with_the_same_id, PROFILES(3))
{
    enter_namespaces(0);
    for (int round = 0; round < 2; round++) {
        pid_t child = clone(be_the_first_process, guarded_stack(1 << 16) + (1 << 16),
                            CLONE_NEWPID | SIGCHLD, NULL);
        REQUIRE(child > 0);
        CHECK(status_of(child) == 0);
    }
}

SCENARIO(removes_its_working_directory, PROFILES(2))
{
    CHECK(mkdir("gone", 0700) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    IN_CHILD(work(USUAL_WORK));
}

/* The calls end with -1. */
static void filter(const int *calls, unsigned for_those, unsigned for_the_rest)
{
    struct sock_filter code[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *next = code + 1;
    for (; *calls >= 0; calls++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *calls, 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, for_those);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, for_the_rest);
    struct sock_fprog program = {next - code, code};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) ==
            0);
}

#define CALLS(...) ((const int[]){__VA_ARGS__, -1})
#define FORBID(...) filter(CALLS(__VA_ARGS__), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW)
#define BARE_NEEDS CALLS(SYS_clock_gettime, SYS_exit_group, SYS_write)

ROLE(worker)
{
    work(USUAL_WORK / 2.0);
}

SCENARIO(forbids_debugging_calls, PROFILES(3))
{
    FORBID(SYS_perf_event_open, SYS_ptrace, SYS_process_vm_readv);
    finish(start(working_thread, USUAL_WORK / 2));
    IN_CHILD(worker(); execl(arguments[0], arguments[0], "worker", NULL));
}

SCENARIO(forbids_opening_files)
{
    FORBID(SYS_openat, SYS_readlinkat, SYS_getdents64, SYS_unlinkat, SYS_prctl);
    finish(start(working_thread, USUAL_WORK));
}

SCENARIO(forbids_perf_and_asking_about_filters)
{
    FORBID(SYS_prctl, SYS_perf_event_open);
    finish(start(working_thread, USUAL_WORK));
}

SCENARIO(forbids_signal_masks_and_then_executes, COMPLAINS)
{
    IN_CHILD(FORBID(SYS_rt_sigprocmask); execl("/bin/true", "true", NULL));
    work(USUAL_WORK);
}

SCENARIO(forbids_new_timers_and_then_executes)
{
    IN_CHILD(FORBID(SYS_clock_getres); execl("/bin/true", "true", NULL));
    FORBID(SYS_timer_create);
    work(USUAL_WORK);
    IN_CHILD(execl("/bin/true", "true", NULL));
}

SCENARIO(forbids_threads_and_then_forks)
{
    FORBID(SYS_clone3, SYS_exit, SYS_rseq);
    IN_CHILD(work(USUAL_WORK));
}

SCENARIO(makes_many_calls_fail)
{
    filter(CALLS(SYS_perf_event_open, SYS_openat, SYS_prctl, SYS_madvise, SYS_sigaltstack,
                 SYS_timer_create, SYS_mremap, SYS_ftruncate),
           SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
    work(USUAL_WORK);
}

static void go_on_unprofiled(void)
{
    spin(tally->is_brief ? 1 : 20000000);
}

SCENARIO(kills_for_all_but_a_few_calls, COMPLAINS)
{
    work(USUAL_WORK);
    filter(BARE_NEEDS, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    go_on_unprofiled();
}

SCENARIO(fails_all_but_a_few_calls, COMPLAINS)
{
    work(USUAL_WORK);
    filter(BARE_NEEDS, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO | ENOSYS);
    go_on_unprofiled();
}

static volatile sig_atomic_t received;

static void count(int number)
{
    received += number != 0;
}

static void handle_on_an_alternate_stack(int number)
{
    const stack_t stack = {.ss_sp = guarded_stack(1 << 16), .ss_size = 1 << 16};
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(number, count, SA_ONSTACK);
}

SCENARIO(handles_a_signal_with_only_a_few_calls, COMPLAINS)
{
    pid_t process = getpid();
    handle_on_an_alternate_stack(SIGUSR1);
    work(USUAL_WORK);
    filter(CALLS(SYS_clock_gettime, SYS_exit_group, SYS_write, SYS_kill, SYS_rt_sigreturn),
           SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    CHECK(kill(process, SIGUSR1) == 0 && received == 1);
}

static void *signal_the_process(void *process)
{
    sigset_t none;
    sigemptyset(&none);
    CHECK(pthread_sigmask(SIG_SETMASK, &none, NULL) == 0);
    CHECK(kill((intptr_t)process, SIGUSR1) == 0 && received == 1);
    return NULL;
}

SCENARIO(handles_a_signal_in_a_thread_that_is_newer_than_its_filter, COMPLAINS)
{
    pid_t process = getpid();
    handle(SIGUSR1, count, 0);
    block_everything();
    work(USUAL_WORK);
    FORBID(SYS_getpid, SYS_gettid, SYS_openat);
    finish(start(signal_the_process, process));
}

SCENARIO(handles_a_signal_in_strict_mode, COMPLAINS)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    handle_on_an_alternate_stack(SIGPIPE);
    work(USUAL_WORK);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0);
    CHECK(write(ends[1], "x", 1) == -1 && received == 1);
    syscall(SYS_exit, 0);
}

SCENARIO(enters_strict_mode, COMPLAINS)
{
    work(USUAL_WORK);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0);
    go_on_unprofiled();
    syscall(SYS_exit, 0);
}
