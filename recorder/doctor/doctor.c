#include "recorder/doctor/doctor.h"

#include "recorder/collector/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SUBJECT_WIDTH = 26,
    PATIENCE_SECONDS = 120
};

void print_finding(bool works, const char *subject, const char *detail) {
    printf("%-4s %-*s %s\n", works ? "yes" : "no", SUBJECT_WIDTH, subject, detail);
    fflush(stdout);
}

void print_remedy(const char *remedy) {
    printf("%-4s %-*s -> %s\n", "", SUBJECT_WIDTH, "", remedy);
    fflush(stdout);
}

static void examine_library(void) {
    char path[PATH_MAX];
    failure error;
    void *library = NULL;
    if (program_find_library(path, &error) && (library = dlopen(path, RTLD_LAZY)) == NULL) {
        failure_set(&error, 0, "%s", dlerror());
    }
    print_finding(library != NULL, "C API", library ? path : error.message);
    if (library == NULL) {
        print_remedy("Install warplog again, keeping bin/ and lib/ side by side.");
        return;
    }
    bool has_nvtx = dlsym(library, "InitializeInjectionNvtx2") != NULL;
    print_finding(has_nvtx, "NVTX ranges",
                  has_nvtx ? "with or without a GPU" : "this build has no NVTX capture");
    if (!has_nvtx) {
        print_remedy("Install the CUDA Toolkit, and build warplog again.");
    }
}

/* In a process of its own, since NVIDIA's libraries can crash or hang on a machine in disrepair. */
bool doctor_examine(failure *error) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        examine_library();
        examine_gpus();
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        return fail_errno(error, errno, "cannot start a process");
    }
    if (WIFSIGNALED(status)) {
        print_finding(false, "The next check",
                      WTERMSIG(status) == SIGALRM ? "it hung" : strsignal(WTERMSIG(status)));
        print_remedy(
            "See that the driver and CUPTI match. `warplog record --no-cuda` avoids both.");
    }
    return true;
}
