#include "analyzer/operators/spill.h"

#include "base/array.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

struct spill {
    pthread_mutex_t lock;
    size_t budget, resident;
    int file;
    uint32_t slots;
    ARRAY(uint32_t) vacant;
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
        array_free(&pool->vacant);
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

/* Called with the lock held. Returns 0 or an errno value. */
static int take_slot(spill *pool, uint32_t *slot) {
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
    *slot = pool->vacant.count > 0 ? pool->vacant.items[--pool->vacant.count] : pool->slots++;
    return 0;
}

chunk spill_keep(spill *pool, cell *cells, size_t bytes) {
    chunk kept = {cells, 0, (uint32_t)bytes};
    pthread_mutex_lock(&pool->lock);
    bool stays = pool->resident + bytes <= pool->budget / 2;
    pool->resident += stays ? bytes : 0;
    int code = stays ? 0 : take_slot(pool, &kept.slot);
    pthread_mutex_unlock(&pool->lock);
    if (stays) {
        return kept;
    }
    errno = ENOSPC; /* which a short write leaves unsaid */
    if (code == 0 &&
        pwrite(pool->file, cells, bytes, (off_t)kept.slot * CHUNK_BYTES) != (ssize_t)bytes) {
        code = errno;
    }
    if (code != 0) {
        note_failure(pool, code);
        kept.bytes = 0;
    }
    free(cells);
    kept.cells = NULL;
    return kept;
}

cell *spill_fetch(spill *pool, const chunk *kept, cell **buffer) {
    if (kept->cells != NULL) {
        return kept->cells;
    }
    cell *room = realloc(*buffer, kept->bytes);
    if (room == NULL) {
        spill_fail_memory(pool);
        return NULL;
    }
    *buffer = room;
    errno = EIO;
    if (pread(pool->file, room, kept->bytes, (off_t)kept->slot * CHUNK_BYTES) != kept->bytes) {
        note_failure(pool, errno);
        return NULL;
    }
    return room;
}

void spill_release(spill *pool, chunk *kept) {
    pthread_mutex_lock(&pool->lock);
    if (kept->cells != NULL) {
        pool->resident -= kept->bytes;
    } else if (kept->bytes > 0) {
        (void)array_push(&pool->vacant, kept->slot); /* a slot that isn't reused is only waste */
    }
    pthread_mutex_unlock(&pool->lock);
    free(kept->cells);
    *kept = (chunk){0};
}
