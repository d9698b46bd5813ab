/* Makes and removes a spool's folder. */
#include "recorder/collector/state.h"

#include "base/path.h"
#include "recorder/spool/sync.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void spool_folder_remove(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        if (fnmatch("[0-9]*.events", entry->d_name, 0) == 0 ||
            fnmatch("[0-9]*.names", entry->d_name, 0) == 0 ||
            fnmatch("[0-9]*.torch*", entry->d_name, 0) == 0) {
            unlinkat(descriptor, entry->d_name, 0);
        }
    }
    unlinkat(descriptor, "control", 0); /* last: it says whose the folder is */
    closedir(listing);
    rmdir(folder);
}

/* On btrfs, writing to a mapping needs new space each time unless its file has this flag. Files
 * inherit it from their folder; other file systems refuse it. */
static void forbid_copy_on_write(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int flags = 0;
    if (descriptor >= 0) {
        if (ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0) {
            flags |= FS_NOCOW_FL;
            ioctl(descriptor, FS_IOC_SETFLAGS, &flags);
        }
        close(descriptor);
    }
}

static const char *local_temporary_folder(void) {
    char inside[PATH_MAX];
    failure ignored;
    const char *folder = getenv("TMPDIR");
    bool usable = folder != NULL && access(folder, W_OK) == 0 &&
                  path_format(inside, &ignored, "%s/spool", folder) && !path_is_on_network(inside);
    return usable ? folder : "/tmp";
}

static uint64_t block_limit(const collector_options *options) {
    return options->spool_bytes ? options->spool_bytes / SPOOL_BLOCK_BYTES : SPOOL_DEFAULT_BLOCKS;
}

bool spool_folder_check(const collector_options *options, failure *error) {
    if (block_limit(options) < SPOOL_MIN_BLOCKS || block_limit(options) > SPOOL_MAX_BLOCKS) {
        return fail_errno(error, EINVAL, "the spool's size must be from 256 KiB to 16 GiB");
    }
    char inside[PATH_MAX];
    return options->spool_dir == NULL ||
           (path_beside(inside, options->spool_dir, "/") && access(inside, W_OK) == 0) ||
           fail_errno(error, errno, "cannot put the spool in %s", options->spool_dir);
}

static bool make_folder(const char *trace_path, const char *parent, char folder[PATH_MAX],
                        failure *error) {
    if (parent == NULL && path_is_on_network(trace_path)) {
        parent = local_temporary_folder();
    }
    char absolute[PATH_MAX];
    if (parent != NULL && realpath(parent, absolute) == NULL) {
        return fail_errno(error, errno, "cannot put the spool in %s", parent);
    }
    if (parent == NULL && path_beside(folder, trace_path, SPOOL_SUFFIX) &&
        mkdir(folder, 0700) == 0) {
        return true;
    }
    /* A folder that already has the plain name may be all that is left of another trace's end. */
    bool named = parent ? path_format(folder, error, "%s/warplog-spool-XXXXXX", absolute)
                        : path_format(folder, error, "%s" SPOOL_SUFFIX "-XXXXXX", trace_path);
    return named && (mkdtemp(folder) != NULL ||
                     fail_errno(error, errno, "cannot make a spool %s %s", parent ? "in" : "beside",
                                parent ? parent : trace_path));
}

static bool write_control(const collector *running, const collector_options *options,
                          failure *error) {
    spool_control control;
    memset(&control, 0, sizeof control);
    control.magic = SPOOL_MAGIC;
    control.clock = running->clock;
    control.block_limit = (uint32_t)block_limit(options);
    control.drop_when_full = options->drop_when_full;
    control.adopts_opens = options->is_supervised;
    control.capture.settings = options->capture;
    memcpy(control.trace_path, running->trace_path, PATH_MAX);
    if (getrandom(&control.recording_id, sizeof control.recording_id, 0) < 0) {
        return fail_errno(error, errno, "cannot get a random number");
    }
    int file = spool_open_file(running->folder, 0, "control", O_WRONLY | O_CREAT | O_EXCL);
    errno = file < 0 ? errno : ENOSPC; /* for a short write */
    bool written = (file >= 0 && write(file, &control, sizeof control) == sizeof control) ||
                   fail_errno(error, errno, "cannot write to %s", running->folder);
    if (file >= 0) {
        close(file);
    }
    return written;
}

bool spool_folder_create(collector *running, const collector_options *options, failure *error) {
    if (!make_folder(running->trace_path, options->spool_dir, running->folder, error)) {
        running->folder[0] = '\0';
        return false;
    }
    forbid_copy_on_write(running->folder);
    return write_control(running, options, error);
}
