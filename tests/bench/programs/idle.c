/* Sleeps inside a stage for as many seconds as its argument says. */
#include <stdlib.h>
#include <unistd.h>
#include <warplog.h>

int main(int count, char **arguments) {
    warplog_stage_begin(0, warplog_intern("sleep"));
    sleep(count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 0);
    warplog_stage_end();
    return 0;
}
