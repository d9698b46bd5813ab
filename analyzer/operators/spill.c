#include "analyzer/operators/spill.h"

#include "analyzer/operators/narrow.h"
#include "base/array.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    MOST_PAGES = (CHUNK_BYTES + NARROW_SLACK) / PAGE_BYTES + 1
};

struct spill {
    pthread_mutex_t lock;
    size_t budget, resident;
    int file;
    uint32_t pages;
    ARRAY(uint32_t) vacant[MOST_PAGES + 1]; /* the first pages of free stretches, by length */
    bool failed;
    failure error;
};

spill *spill_create(size_t budget) {
    spill *pool = malloc(sizeof *pool);
    if (pool != NULL) {
        *pool = (spill){.lock = PTHREAD_MUTEX_INITIALIZER, .budget = budget, .file = -1};
    }
    return pool;
}

void spill_destroy(spill *pool) {
    if (pool != NULL) {
        if (pool->file >= 0) {
            close(pool->file);
        }
        for (size_t pages = 0; pages <= MOST_PAGES; pages++) {
            array_free(&pool->vacant[pages]);
        }
        free(pool);
    }
}

void spill_divide(spill *pool, size_t sharers) {
    pool->budget /= sharers;
}

size_t spill_budget(const spill *pool) {
    return pool->budget;
}

bool spill_check(spill *pool, failure *error) {
    pthread_mutex_lock(&pool->lock);
    bool sound = !pool->failed;
    if (!sound) {
        *error = pool->error;
    }
    pthread_mutex_unlock(&pool->lock);
    return sound;
}

/* /tmp is often memory itself. */
static const char *spill_folder(void) {
    const char *folder = getenv("TMPDIR");
    if (folder != NULL && folder[0] != '\0') {
        return folder;
    }
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static void note_failure(spill *pool, int code) {
    pthread_mutex_lock(&pool->lock);
    if (!pool->failed && code == ENOMEM) {
        (void)fail_memory(&pool->error);
    } else if (!pool->failed) {
        failure_set(&pool->error, code, "cannot keep temporary rows in %s (TMPDIR moves them)",
                    spill_folder());
    }
    pool->failed = true;
    pthread_mutex_unlock(&pool->lock);
}

bool spill_fail_memory(spill *pool) {
    note_failure(pool, ENOMEM);
    return false;
}

static size_t count_rows(const chunk *kept) {
    return kept->bytes / sizeof(cell) / kept->width;
}

static size_t count_pages(const chunk *kept) {
    return ((size_t)kept->narrow_bytes + PAGE_BYTES - 1) / PAGE_BYTES;
}

/* Called with the lock held. Returns 0 or an errno value. */
static int take_pages(spill *pool, chunk *kept) {
    if (pool->file < 0) {
        char path[PATH_MAX];
        failure ignored;
        if (!path_format(path, &ignored, "%s/warplog-rows-XXXXXX", spill_folder())) {
            return ENAMETOOLONG;
        }
        pool->file = mkostemp(path, O_CLOEXEC);
        if (pool->file < 0) {
            return errno;
        }
        unlink(path);
    }
    size_t pages = count_pages(kept);
    if (pool->vacant[pages].count > 0) {
        kept->first_page = pool->vacant[pages].items[--pool->vacant[pages].count];
    } else {
        kept->first_page = pool->pages;
        pool->pages += (uint32_t)pages;
    }
    return 0;
}

/* `narrow` has room to be filled up to a whole page. Returns 0 or an errno value. */
static int write_out(spill *pool, chunk *kept, unsigned char *narrow) {
    size_t bytes = count_pages(kept) * PAGE_BYTES;
    memset(narrow + kept->narrow_bytes, 0, bytes - kept->narrow_bytes);
    pthread_mutex_lock(&pool->lock);
    int code = take_pages(pool, kept);
    pthread_mutex_unlock(&pool->lock);
    errno = ENOSPC; /* which a short write leaves unsaid */
    off_t offset = (off_t)kept->first_page * PAGE_BYTES;
    return code != 0 || pwrite(pool->file, narrow, bytes, offset) == (ssize_t)bytes ? code : errno;
}

static bool admit(spill *pool, size_t bytes, size_t limit) {
    pthread_mutex_lock(&pool->lock);
    bool stays = pool->resident + bytes <= limit;
    pool->resident += stays ? bytes : 0;
    pthread_mutex_unlock(&pool->lock);
    return stays;
}

chunk spill_keep(spill *pool, cell *cells, size_t bytes, size_t width) {
    chunk kept = {.memory = cells, .bytes = (uint32_t)bytes, .width = (uint16_t)width};
    if (admit(pool, bytes, pool->budget / 4)) {
        return kept;
    }
    unsigned char narrow[MOST_PAGES * PAGE_BYTES];
    kept.narrow_bytes = (uint16_t)narrow_rows(cells, count_rows(&kept), width, narrow);
    free(cells);
    kept.memory = NULL;
    int code = 0;
    if (!admit(pool, kept.narrow_bytes, pool->budget / 2)) {
        code = write_out(pool, &kept, narrow);
    } else if ((kept.memory = malloc(kept.narrow_bytes)) != NULL) {
        memcpy(kept.memory, narrow, kept.narrow_bytes);
    } else {
        code = ENOMEM;
    }
    if (code != 0) {
        note_failure(pool, code);
        kept.bytes = 0;
    }
    return kept;
}

cell *spill_fetch(spill *pool, const chunk *kept, cell **buffer) {
    if (kept->narrow_bytes == 0) {
        return kept->memory;
    }
    cell *room = realloc(*buffer, kept->bytes);
    if (room == NULL) {
        spill_fail_memory(pool);
        return NULL;
    }
    *buffer = room;
    unsigned char narrow[MOST_PAGES * PAGE_BYTES];
    off_t offset = (off_t)kept->first_page * PAGE_BYTES;
    errno = EIO;
    if (kept->memory == NULL &&
        pread(pool->file, narrow, kept->narrow_bytes, offset) != kept->narrow_bytes) {
        note_failure(pool, errno);
        return NULL;
    }
    widen_rows(kept->memory ? kept->memory : narrow, count_rows(kept), kept->width, room);
    return room;
}

void spill_release(spill *pool, chunk *kept) {
    pthread_mutex_lock(&pool->lock);
    if (kept->memory != NULL) {
        pool->resident -= kept->narrow_bytes > 0 ? kept->narrow_bytes : kept->bytes;
    } else if (kept->bytes > 0) {
        /* Pages that aren't reused are only waste. */
        (void)array_push(&pool->vacant[count_pages(kept)], kept->first_page);
    }
    pthread_mutex_unlock(&pool->lock);
    free(kept->memory);
    *kept = (chunk){0};
}
