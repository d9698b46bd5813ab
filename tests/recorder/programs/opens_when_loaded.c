/* To be preloaded, as an allocator's hook is: it starts a recording in whatever process loads it.
 */
#include <sys/stat.h>
#include <warplog.h>

/* Two at most, or a fault would start collectors without end. */
__attribute__((constructor)) static void start_recording(void) {
    if (mkdir("first", 0700) == 0) {
        warplog_open("1.db", NULL);
    } else if (mkdir("second", 0700) == 0) {
        warplog_open("2.db", NULL);
    }
}
