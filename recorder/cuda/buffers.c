/* The buffers that CUPTI fills. One is decoded into the spool as it comes back, so what has been
 * delivered outlives a kill. */
#include "recorder/cuda/capture.h"

#include "base/array.h"

#include <sys/uio.h>
#include <unistd.h>

enum {
    /* A busy thread's buffer always has a record of running work, and so comes back only when it is
     * full. Small ones bound what a kill loses. */
    BUFFER_BYTES = 1 << 20,
    FEWEST_SPARES = 4,
    MOST_SPARES = 16
};

typedef struct {
    uint8_t *bytes;
    size_t written; /* as far as the flusher has seen */
    int64_t lent_ns, grown_ns;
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
            (void)array_push(&loans, (loan){*bytes, 0, last_exchange_ns, last_exchange_ns});
        }
        pthread_mutex_unlock(&pool_lock);
    }
    *size = *bytes ? BUFFER_BYTES : 0;
    *record_limit = 0;
}

/* False for a buffer that another tool lent before we took over. */
static bool end_loan(const uint8_t *bytes) {
    bool is_ours = false;
    pthread_mutex_lock(&pool_lock);
    for (size_t i = 0; i < loans.count && !is_ours; i++) {
        is_ours = loans.items[i].bytes == bytes;
        if (is_ours) {
            loans.items[i] = loans.items[--loans.count];
        }
    }
    last_exchange_ns = warplog_now();
    pthread_mutex_unlock(&pool_lock);
    return is_ours;
}

static void decode_buffer(uint8_t *bytes, size_t used) {
    clock_take_pair();
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_SUCCESS;
    while ((result = cupti.ActivityGetNextRecord(bytes, used, &record)) == CUPTI_SUCCESS) {
        pthread_mutex_lock(&capture.lock);
        decode_record(record);
        pthread_mutex_unlock(&capture.lock);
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

/* Buffers start zeroed and fill from the front. They are read through the kernel, which can't fault
 * on one that another tool has freed. Where that is refused, any buffer counts as begun. */
static size_t find_written(const loan *lent) {
    size_t written = lent->written;
    for (size_t found = 1; found > 0 && written < BUFFER_BYTES; written += found) {
        uint64_t words[2048];
        size_t left = BUFFER_BYTES - written;
        struct iovec copy = {words, left < sizeof words ? left : sizeof words};
        struct iovec original = {lent->bytes + written, copy.iov_len};
        if (process_vm_readv(getpid(), &copy, 1, &original, 1, 0) != (ssize_t)copy.iov_len) {
            return written > 0 ? written : sizeof *words;
        }
        for (found = copy.iov_len; found > 0 && words[found / sizeof *words - 1] == 0;) {
            found -= sizeof *words;
        }
    }
    return written;
}

buffer_survey buffers_survey(void) {
    pthread_mutex_lock(&pool_lock);
    buffer_survey survey = {INT64_MAX, INT64_MAX, last_exchange_ns};
    for (size_t i = 0; i < loans.count; i++) {
        loan *lent = &loans.items[i];
        size_t written = find_written(lent);
        if (written > lent->written) {
            lent->written = written;
            lent->grown_ns = warplog_now();
        }
        if (written > 0 && lent->lent_ns < survey.oldest_lent_ns) {
            survey.oldest_lent_ns = lent->lent_ns;
        }
        if (written > 0 && lent->grown_ns < survey.longest_idle_since_ns) {
            survey.longest_idle_since_ns = lent->grown_ns;
        }
    }
    pthread_mutex_unlock(&pool_lock);
    return survey;
}
