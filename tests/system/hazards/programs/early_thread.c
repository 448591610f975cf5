/* A library whose constructor starts a thread with every signal blocked, as thread pools do. The
 * thread works once the program is about to end. */
#include "../../../support/spin.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

static pthread_t thread;
static sem_t go;

FRAME static void *pool_thread(void *unused)
{
    sem_wait(&go);
    spin(0.1);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&go, 0, 0);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_create(&thread, NULL, pool_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

__attribute__((destructor)) static void finish(void)
{
    sem_post(&go);
    pthread_join(thread, NULL);
}
