/* Lets a command remove its temporary file before a signal has its usual effect. */
#ifndef WARPLOG_ANALYZER_COMMANDS_INTERRUPTION_H
#define WARPLOG_ANALYZER_COMMANDS_INTERRUPTION_H

#include <signal.h>

/* From now on, a signal that would end the program sets the flag that this returns, and calls
 * `notify` unless that is NULL. A limit on file size becomes a write error. */
const volatile sig_atomic_t *interruption_defer(void (*notify)(void));
/* Ends the program by the signal that was caught, if one was. */
void interruption_deliver(void);

#endif
