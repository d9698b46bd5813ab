/* The tracepoints, with the fields that warplog's calls take. LTTng includes this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/events/lttng_points.h"

#if !defined(WARPLOG_TESTS_BENCH_LTTNG_POINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WARPLOG_TESTS_BENCH_LTTNG_POINTS_H

#include <lttng/tracepoint.h>

// clang-format off
LTTNG_UST_TRACEPOINT_EVENT(bench, alloc,
    LTTNG_UST_TP_ARGS(uint32_t, arena, uint64_t, address, uint64_t, bytes, uint32_t, tag),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, arena, arena)
                        lttng_ust_field_integer(uint64_t, address, address)
                        lttng_ust_field_integer(uint64_t, bytes, bytes)
                        lttng_ust_field_integer(uint32_t, tag, tag)))
LTTNG_UST_TRACEPOINT_EVENT(bench, free,
    LTTNG_UST_TP_ARGS(uint32_t, arena, uint64_t, address),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, arena, arena)
                        lttng_ust_field_integer(uint64_t, address, address)))
LTTNG_UST_TRACEPOINT_EVENT(bench, begin,
    LTTNG_UST_TP_ARGS(uint64_t, run, uint32_t, name),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, run, run)
                        lttng_ust_field_integer(uint32_t, name, name)))
LTTNG_UST_TRACEPOINT_EVENT(bench, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
