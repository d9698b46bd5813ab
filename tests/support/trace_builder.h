/* Writes a trace from a few lines of text, with explicit times.
 *
 *     write_trace("t.db", "range 0 100 outer 0; range 10 - 'never ended' 1 thread=2;"
 *                         "with domain=video; run 0 90 video run=1; stage 5 20 decode 0 1;"
 *                         "with arena=pool device=0; reserve 0 0 4096; alloc 7 0 104 tag=frame;"
 *                         "kernel 30 5 add correlation=7 stream=3; call 20 4 cudaLaunchKernel 7");
 *
 * A statement ends at ";" or a newline. Its first word is a table without "_rows" (kernel, copy,
 * call, graph, mark, counter, hardware, work, profile, run_number), a kind of range (range,
 * async_range, run, stage, async_stage) or an arena action (alloc, free, defrag_begin…). Bare
 * values fill the table's columns in order from start_ns, passing over an arena's `sequence`, which
 * counts up by itself, and `action`. COLUMN=VALUE sets any column of the table or of its track, and
 * `layout` or `partial` of a new arena. "-" is null. `with` sets the track of all later statements,
 * which starts as process=1 thread=1. `problem KIND COUNT` adds a problem.
 */
#ifndef WARPLOG_TESTS_SUPPORT_TRACE_BUILDER_H
#define WARPLOG_TESTS_SUPPORT_TRACE_BUILDER_H

#include "tests/support/support.h"

#include "store/store.h"

void write_trace(const char *path, const char *statements);

/* The same in steps, for loops. Any file at `path` is replaced. */
typedef struct trace_builder trace_builder;

trace_builder *builder_begin(const char *path);
void builder_add(trace_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
store *builder_store(const trace_builder *builder);
void builder_finish(trace_builder *builder);

#endif
