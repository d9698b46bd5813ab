/* What this machine, with this build, can record. */
#ifndef WARPLOG_RECORDER_DOCTOR_DOCTOR_H
#define WARPLOG_RECORDER_DOCTOR_DOCTOR_H

#include "base/failure.h"

/* Prints its findings. Fails only if it could not look. */
bool doctor_examine(failure *error);
/* Why no process here can have had its GPU work recorded, or NULL. */
const char *doctor_cuda_obstacle(void);

/* ---- Between this folder's files ---- */

void print_finding(bool works, const char *subject, const char *detail);
/* What to do about the finding before. */
void print_remedy(const char *remedy);
void examine_gpus(void);

#endif
