/* yajl uses whatever malloc returns, NULL included. This allocator jumps out of it instead, and
 * remembers the few blocks that a parser holds so that they can then be freed. */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_JSON_MEMORY_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_JSON_MEMORY_H

#include <setjmp.h>
#include <yajl/yajl_common.h>

typedef struct {
    jmp_buf on_failure;
    void *blocks[16];
} json_memory;

yajl_alloc_funcs json_memory_functions(json_memory *memory);
void json_memory_free_all(json_memory *memory);

#endif
