/* reopen LOG: a thread holds the loader's list of libraries. After a line of input, the program
 * closes its descriptors and opens LOG, as a daemon does, and then lets the loader go on. After
 * another, it writes to LOG. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t is_holding, may_go_on;

static int hold(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    sem_post(&is_holding);
    sem_wait(&may_go_on);
    return 1;
}

static void *hold_loader(void *unused)
{
    dl_iterate_phdr(hold, unused);
    return NULL;
}

static void say_and_wait(const char *line)
{
    puts(line);
    fflush(stdout);
    getchar();
}

int main(int count, char **arguments)
{
    sem_init(&is_holding, 0, 0);
    sem_init(&may_go_on, 0, 0);
    pthread_create(&(pthread_t){0}, NULL, hold_loader, NULL);
    sem_wait(&is_holding);
    say_and_wait("ready");
    for (int file = 3; file < 1024; file++)
        close(file);
    int log = open(arguments[count - 1], O_WRONLY | O_CREAT, 0600);
    sem_post(&may_go_on);
    say_and_wait("reopened");
    return write(log, "mine", 4) != 4;
}
