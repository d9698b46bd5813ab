#include "recorder/collector/machine.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void read_first_line(const char *path, char text[MACHINE_TEXT_BYTES]) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, text, MACHINE_TEXT_BYTES - 1) > 0) {
            text[strcspn(text, "\n")] = '\0';
        }
        close(file);
    }
}

machine this_machine(void) {
    machine found = {0};
    gethostname(found.host, sizeof found.host - 1);
    read_first_line("/proc/sys/kernel/random/boot_id", found.boot_id);
    read_first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                    found.clock_source);
    return found;
}
