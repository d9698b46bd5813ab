#include "recorder/library/library.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_errno, holder_cancel_state;

void library_lock(void) {
    if (this_thread.lock_depth++ == 0) {
        int saved_errno = errno;
        pthread_mutex_lock(&mutex);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
        holder_errno = saved_errno;
    }
}

void library_unlock(void) {
    if (this_thread.lock_depth == 1) {
        int saved_errno = holder_errno;
        int cancel_state = holder_cancel_state;
        pthread_mutex_unlock(&mutex);
        pthread_setcancelstate(cancel_state, NULL);
        errno = saved_errno;
    }
    this_thread.lock_depth--;
}
