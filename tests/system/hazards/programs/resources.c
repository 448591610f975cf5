/* What a program may do with its descriptors and its memory. */
#include "scenario.h"

#include <dirent.h>
#include <malloc.h>

/* Makes every free number a descriptor of one file, which nothing else may then touch. */
static void work_with_every_descriptor_taken(void)
{
    int file = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600), last = file;
    CHECK(file == 3);
    limit(RLIMIT_NOFILE, 1024);
    for (int copy; (copy = dup(file)) >= 0;)
        last = copy;
    finish(start(working_thread, USUAL_WORK));
    struct stat status;
    CHECK(fstat(last, &status) == 0 && status.st_size == 0 && lseek(file, 0, SEEK_CUR) == 0);
}

SCENARIO(closes_descriptors_one_by_one)
{
    for (int file = 3; file < 2048; file++)
        if (file % 2 ? close(file) : syscall(SYS_close, file))
            CHECK(errno == EBADF);
    work_with_every_descriptor_taken();
}

SCENARIO(closes_descriptors_by_the_range)
{
    IN_CHILD(closefrom(3); work_with_every_descriptor_taken());
    REQUIRE(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    work_with_every_descriptor_taken();
}

/* A child makes its file late if those that were forked here before it were brief. */
SCENARIO(takes_every_descriptor_in_a_later_child)
{
    for (volatile int turn = 0; turn < 3; turn++)
        IN_CHILD(if (turn == 2) work_with_every_descriptor_taken());
}

static void work_with_a_low_limit_reached(void)
{
    limit(RLIMIT_NOFILE, 256);
    while (dup(0) >= 0)
        ;
    work(USUAL_WORK);
}

SCENARIO(reaches_a_low_limit_in_a_later_child)
{
    for (volatile int turn = 0; turn < 3; turn++)
        IN_CHILD(if (turn == 2) work_with_a_low_limit_reached());
}

SCENARIO(closes_the_descriptors_that_proc_lists)
{
    DIR *list = opendir("/proc/self/fd");
    REQUIRE(list);
    for (const struct dirent *entry; (entry = readdir(list));)
        if (atoi(entry->d_name) > 2 && atoi(entry->d_name) != dirfd(list))
            CHECK(close(atoi(entry->d_name)) == 0);
    closedir(list);
    work_with_every_descriptor_taken();
}

/* As Java 26 does before it executes a program. */
SCENARIO(asks_about_the_descriptors_that_proc_lists)
{
    work(USUAL_WORK);
    DIR *list = opendir("/proc/self/fd");
    REQUIRE(list);
    for (const struct dirent *entry; (entry = readdir(list));) {
        int file = atoi(entry->d_name), flags = fcntl(file, F_GETFD);
        struct stat status;
        CHECK(flags >= 0 && fstat(file, &status) == 0);
        CHECK(file <= STDERR_FILENO || flags & FD_CLOEXEC);
    }
    closedir(list);
}

#ifdef __x86_64__
static void unseen_call(long number, long first, long second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
}
#else
#define unseen_call syscall
#endif

SCENARIO(closes_descriptors_unseen)
{
    for (int file = 3; file < 2048; file++)
        unseen_call(SYS_close, file, 0);
    work(USUAL_WORK);
    work_with_every_descriptor_taken();
}

SCENARIO(takes_over_high_descriptors)
{
    int file = open("data", O_RDWR | O_CREAT, 0600);
    for (int number = 900; number < 1020; number++)
        CHECK((number % 2 ? dup2(file, number) : syscall(SYS_dup3, file, number, 0)) == number);
    work(USUAL_WORK);
    CHECK(lseek(file, 0, SEEK_END) == 0);
}

SCENARIO(gets_the_lowest_descriptor_every_time)
{
    for (int round = 0; round < 100; round++) {
        for (int number = 3; number < 6; number++)
            CHECK(dup(0) == number);
        closefrom(3);
        work(USUAL_WORK / 100.0);
    }
}

SCENARIO(reuses_the_standard_descriptors, NO_PROFILE)
{
    closefrom(0);
    for (int number = 0; number < 3; number++)
        CHECK(open("data", O_RDWR | O_CREAT, 0600) == number);
    limit(RLIMIT_FSIZE, 200);
    IN_CHILD(work(USUAL_WORK / 2.0));
    work(USUAL_WORK / 2.0);
    CHECK(lseek(2, 0, SEEK_END) == 0);
}

SCENARIO(has_a_broken_pipe_for_stderr, NO_PROFILE)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], 2) == 2 && close(ends[0]) == 0);
    fcntl(2, F_SETFL, O_APPEND);
    limit(RLIMIT_FSIZE, 0);
    work(USUAL_WORK);
}

SCENARIO(may_open_nothing)
{
    limit(RLIMIT_NOFILE, 0);
    finish(start(working_thread, USUAL_WORK));
}

SCENARIO(may_write_no_file, NO_PROFILE, COMPLAINS)
{
    limit(RLIMIT_FSIZE, 0);
    work(USUAL_WORK);
    sigset_t pending;
    block_everything();
    work(USUAL_WORK / 2.0);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

SCENARIO(may_map_no_memory)
{
    limit(RLIMIT_AS, 0);
    work(USUAL_WORK);
}

SCENARIO(forks_with_no_memory_to_map, NO_PROFILE, COMPLAINS)
{
    limit(RLIMIT_AS, 0);
    IN_CHILD(work(USUAL_WORK / 2.0));
}

SCENARIO(locks_its_memory)
{
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    work(USUAL_WORK);
}

static void *allocate_often(void *unused)
{
    for (int64_t end = cpu_time() + 50 * MILLISECOND; cpu_time() < end;)
        for (int size = 2000; size < 9000; size += 100)
            free(*(void *volatile *)&(void *){malloc(size)});
    return unused;
}

SCENARIO(threads_contend_in_malloc)
{
    mallopt(M_ARENA_MAX, 1);
    pthread_t other = start(allocate_often, 0);
    allocate_often(NULL);
    finish(other);
    work(USUAL_WORK);
}

/* As allocators do to align a block. Any mapping that the kernel places would go into the hole. */
SCENARIO(maps_a_hole_again)
{
    const size_t size = (size_t)256 << 20;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *hole = mmap(NULL, size, PROT_NONE, flags, -1, 0);
    CHECK(hole != MAP_FAILED);
    for (char *page; (page = mmap(NULL, 1, PROT_NONE, flags, -1, 0)) > hole;)
        CHECK(page != MAP_FAILED);
    CHECK(munmap(hole, size) == 0);
    work(USUAL_WORK);
    CHECK(mmap(hole, size, PROT_NONE, flags, -1, 0) == hole);
}
