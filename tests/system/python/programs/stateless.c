/* A thread that goes on after another one has deleted its Python state. */
#include "../../../support/spin.h"

#include <pthread.h>

void *PyInterpreterState_Main(void);
void *PyThreadState_New(void *interpreter);
void PyThreadState_Clear(void *state);
void PyThreadState_Delete(void *state);
void work_without_a_state(void);

static pthread_barrier_t turn;
static void *state;

FRAME static void *outlive_state(void *unused)
{
    state = PyThreadState_New(PyInterpreterState_Main());
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    spin(0.1);
    return unused;
}

void work_without_a_state(void)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, outlive_state, NULL);
    pthread_barrier_wait(&turn);
    PyThreadState_Clear(state);
    PyThreadState_Delete(state);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
}
