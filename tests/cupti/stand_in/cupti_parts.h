/* What the files of the stand-in CUPTI share. */
#ifndef WARPLOG_TESTS_CUPTI_PARTS_H
#define WARPLOG_TESTS_CUPTI_PARTS_H

#include "machine.h"

enum {
    ID_LIMIT = 4096
};

/* The real library's function of that name. */
#define REAL(name) ((__typeof__(&(name)))real_function(#name))
void (*real_function(const char *name))(void);

/* Begins every function that needs a subscription. */
void enter_cupti(void);

bool is_enabled(CUpti_ActivityKind kind);
void add_record(const void *record, size_t size, const void *times);
void finish_work(void);
void drop_records(size_t count);
void take_buffers_over(void);

#endif
