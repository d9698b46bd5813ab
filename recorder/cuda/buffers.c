/* The buffers that CUPTI fills. One is decoded into the spool as it comes back, so what has been
 * delivered outlives a kill. */
#include "recorder/cuda/capture.h"

#include "base/array.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

/* How long a withheld buffer stands still before its finished records are copied out. */
#define STALL_TIME (2 * SECOND)
enum {
    /* A busy thread's buffer always has a record of running work, and so comes back only when it is
     * full. Small ones bound what a kill loses. */
    BUFFER_BYTES = 1 << 20,
    RECORD_ALIGNMENT = 8,
    LARGEST_RECORD = 4096,
    FEWEST_SPARES = 4,
    MOST_SPARES = 16
};

typedef struct {
    uint8_t *bytes;
    size_t written; /* as far as the flusher has seen */
    int64_t lent_ns, grown_ns, copied_ns;
    bool *is_taken; /* by a record's offset: whether it was decoded from a copy. May be NULL */
    bool is_back;
} loan;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *spares[MOST_SPARES];
static _Atomic size_t spare_count;
static ARRAY(loan) loans;
static int64_t last_exchange_ns;

/* From malloc, since a tool that takes CUPTI over is handed our buffers and may free them. */
static void add_spare(uint8_t *bytes) {
    explicit_bzero(bytes, BUFFER_BYTES); /* unlike calloc, this touches every page */
    pthread_mutex_lock(&pool_lock);
    bool is_kept = spare_count < MOST_SPARES;
    if (is_kept) {
        spares[spare_count++] = bytes;
    }
    pthread_mutex_unlock(&pool_lock);
    if (!is_kept) {
        free(bytes);
    }
}

void buffers_stock(void) {
    for (uint8_t *bytes = NULL; spare_count < FEWEST_SPARES && (bytes = malloc(BUFFER_BYTES));) {
        add_spare(bytes);
    }
}

void CUPTIAPI buffer_requested(uint8_t **bytes, size_t *size, size_t *record_limit) {
    if (capture.is_forked_child) {
        *bytes = calloc(1, BUFFER_BYTES);
    } else {
        pthread_mutex_lock(&pool_lock);
        *bytes = spare_count > 0 ? spares[--spare_count] : calloc(1, BUFFER_BYTES);
        last_exchange_ns = warplog_now();
        if (*bytes != NULL) {
            (void)array_push(
                &loans,
                (loan){.bytes = *bytes, .lent_ns = last_exchange_ns, .grown_ns = last_exchange_ns});
        }
        pthread_mutex_unlock(&pool_lock);
    }
    *size = *bytes ? BUFFER_BYTES : 0;
    *record_limit = 0;
}

/* Needs the pool's lock. NULL for a buffer that another tool lent before we took over. */
static loan *find_loan(const uint8_t *bytes) {
    for (size_t i = 0; i < loans.count; i++) {
        if (loans.items[i].bytes == bytes) {
            return &loans.items[i];
        }
    }
    return NULL;
}

/* Returns which of its records have been taken, which no longer changes. */
static const bool *take_back(const uint8_t *bytes) {
    pthread_mutex_lock(&pool_lock);
    loan *lent = find_loan(bytes);
    const bool *is_taken = lent ? lent->is_taken : NULL;
    if (lent != NULL) {
        lent->is_back = true;
    }
    pthread_mutex_unlock(&pool_lock);
    return is_taken;
}

static bool end_loan(const uint8_t *bytes) {
    pthread_mutex_lock(&pool_lock);
    loan *lent = find_loan(bytes);
    if (lent != NULL) {
        free(lent->is_taken);
        *lent = loans.items[--loans.count];
    }
    last_exchange_ns = warplog_now();
    pthread_mutex_unlock(&pool_lock);
    return lent != NULL;
}

static size_t place_of(const CUpti_Activity *record, const uint8_t *bytes) {
    return (size_t)((const uint8_t *)record - bytes) / RECORD_ALIGNMENT;
}

static void decode_buffer(uint8_t *bytes, size_t used) {
    const bool *is_taken = take_back(bytes);
    clock_take_pair();
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_SUCCESS;
    while ((result = cupti.ActivityGetNextRecord(bytes, used, &record)) == CUPTI_SUCCESS) {
        if (is_taken == NULL || !is_taken[place_of(record, bytes)]) {
            pthread_mutex_lock(&capture.lock);
            decode_record(record);
            pthread_mutex_unlock(&capture.lock);
        }
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
        report_problem("unreadable GPU records", "a buffer ended in a record that was incomplete",
                       1);
    }
}

void CUPTIAPI buffer_completed(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                               size_t used) {
    (void)context, (void)stream, (void)size;
    if (capture.is_forked_child || bytes == NULL) {
        return; /* its records are the parent's */
    }
    if (used > 0) {
        decode_buffer(bytes, used);
    }
    if (end_loan(bytes)) {
        add_spare(bytes);
    }
}

/* Through the kernel, which can't fault on a buffer that another tool has freed. */
static bool copy_out(struct iovec copy, const loan *lent, size_t offset) {
    struct iovec original = {lent->bytes + offset, copy.iov_len};
    errno = EFAULT; /* for a short read */
    return process_vm_readv(getpid(), &copy, 1, &original, 1, 0) == (ssize_t)copy.iov_len;
}

/* Buffers start zeroed and fill from the front. One that can't be read counts as begun. Returns
 * false where the system refuses to show it. */
static bool follow_growth(loan *lent) {
    size_t written = lent->written;
    bool is_visible = true;
    for (size_t found = 1; found > 0 && written < BUFFER_BYTES; written += found) {
        uint64_t words[2048];
        size_t left = BUFFER_BYTES - written;
        found = left < sizeof words ? left : sizeof words;
        if (!copy_out((struct iovec){words, found}, lent, written)) {
            is_visible = errno == EFAULT;
            written = written > 0 ? written : sizeof *words;
            break;
        }
        while (found > 0 && words[found / sizeof *words - 1] == 0) {
            found -= sizeof *words;
        }
    }
    if (written > lent->written) {
        lent->written = written;
        lent->grown_ns = warplog_now();
    }
    return is_visible;
}

buffer_survey buffers_survey(void) {
    pthread_mutex_lock(&pool_lock);
    buffer_survey survey = {INT64_MAX, INT64_MAX, last_exchange_ns, last_exchange_ns};
    for (size_t i = 0; i < loans.count; i++) {
        loan *lent = &loans.items[i];
        int64_t used_ns = follow_growth(lent) ? lent->grown_ns : warplog_now();
        if (used_ns > survey.last_use_ns) {
            survey.last_use_ns = used_ns;
        }
        if (lent->written > 0 && lent->lent_ns < survey.oldest_lent_ns) {
            survey.oldest_lent_ns = lent->lent_ns;
        }
        if (lent->written > 0 && lent->grown_ns < survey.longest_idle_since_ns) {
            survey.longest_idle_since_ns = lent->grown_ns;
        }
    }
    pthread_mutex_unlock(&pool_lock);
    return survey;
}

/* Finds a buffer that has been neither written nor copied since that time. */
static bool find_stalled(int64_t since_ns, loan *stalled) {
    bool is_found = false;
    pthread_mutex_lock(&pool_lock);
    for (size_t i = 0; i < loans.count && !is_found; i++) {
        loan *lent = &loans.items[i];
        is_found = lent->written > 0 && lent->grown_ns < since_ns && lent->copied_ns < since_ns;
        if (is_found) {
            lent->copied_ns = warplog_now();
            *stalled = *lent;
        }
    }
    pthread_mutex_unlock(&pool_lock);
    return is_found;
}

/* False if the record has been taken, or if its buffer has come back since it was copied. */
static bool take_record(const loan *copied, size_t place) {
    pthread_mutex_lock(&pool_lock);
    loan *lent = find_loan(copied->bytes);
    bool is_out = lent != NULL && lent->lent_ns == copied->lent_ns && !lent->is_back;
    if (is_out && lent->is_taken == NULL) {
        lent->is_taken = calloc(BUFFER_BYTES / RECORD_ALIGNMENT, sizeof(bool));
    }
    bool is_taken_now = is_out && lent->is_taken != NULL && !lent->is_taken[place];
    if (is_taken_now) {
        lent->is_taken[place] = true;
    }
    pthread_mutex_unlock(&pool_lock);
    return is_taken_now;
}

static void decode_finished_records(const loan *stalled) {
    uint8_t *copy = calloc(1, BUFFER_BYTES + LARGEST_RECORD);
    bool is_copied = copy != NULL && copy_out((struct iovec){copy, BUFFER_BYTES}, stalled, 0);
    CUpti_Activity *record = NULL;
    while (is_copied && cupti.ActivityGetNextRecord(copy, BUFFER_BYTES, &record) == CUPTI_SUCCESS) {
        pthread_mutex_lock(&capture.lock);
        if (record_has_ended(record, stalled->lent_ns) &&
            take_record(stalled, place_of(record, copy))) {
            decode_record(record);
        }
        pthread_mutex_unlock(&capture.lock);
    }
    free(copy);
}

void buffers_rescue(void) {
    int64_t since_ns = warplog_now() - STALL_TIME;
    for (loan stalled; find_stalled(since_ns, &stalled);) {
        decode_finished_records(&stalled);
    }
}
