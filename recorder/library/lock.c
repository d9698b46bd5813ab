/* A fork must not find another thread in the middle of a change. Yet the forking thread can't hold
 * the lock: a later fork handler may want a lock of the program's whose holder is waiting for ours.
 * So other threads stand back from a fork, but only for a while. */
#include "recorder/library/library.h"

#include "recorder/spool/sync.h"

#include <errno.h>
#include <pthread.h>

#define FORK_PATIENCE (500 * MILLISECOND)

bool tables_are_torn;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_errno, holder_cancel_state;
static _Atomic bool is_changing;
static _Atomic uint32_t forks_begun, forks_ended;

static void stand_back_from_forks(void) {
    int64_t deadline = 0;
    for (uint32_t ended = 0; (ended = atomic_load(&forks_ended)) != atomic_load(&forks_begun);) {
        deadline = deadline ? deadline : monotonic_ns() + FORK_PATIENCE;
        int64_t left = deadline - monotonic_ns();
        if (left <= 0 || this_thread.is_forking) {
            return;
        }
        pthread_mutex_unlock(&mutex);
        sync_sleep(&forks_ended, ended, left);
        pthread_mutex_lock(&mutex);
    }
}

void library_lock(void) {
    if (this_thread.lock_depth++ == 0) {
        int saved_errno = errno;
        pthread_mutex_lock(&mutex);
        stand_back_from_forks();
        atomic_store(&is_changing, true);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
        holder_errno = saved_errno;
    }
}

void library_unlock(void) {
    if (this_thread.lock_depth == 1) {
        int saved_errno = holder_errno;
        int cancel_state = holder_cancel_state;
        atomic_store_explicit(&is_changing, false, memory_order_release);
        pthread_mutex_unlock(&mutex);
        pthread_setcancelstate(cancel_state, NULL);
        errno = saved_errno;
    }
    this_thread.lock_depth--;
}

void lock_before_fork(void) {
    this_thread.is_forking = true;
    library_lock();
    atomic_fetch_add(&forks_begun, 1);
    library_unlock();
}

void lock_after_fork_in_parent(void) {
    int saved_errno = errno;
    this_thread.is_forking = false;
    sync_ring(&forks_ended);
    errno = saved_errno;
}

void lock_after_fork_in_child(void) {
    this_thread.is_forking = false;
    atomic_store(&forks_ended, atomic_load(&forks_begun));
    tables_are_torn |= atomic_load(&is_changing);
    if (this_thread.lock_depth == 0) {
        pthread_mutex_init(&mutex, NULL);
    }
}
