#include "analyzer/replay/figures.h"

/* clang-format off */
#define COLUMN(row, name, field)                                                                   \
    {name, offsetof(row, field),                                                                   \
     _Generic(((row *)0)->field, int64_t: FIGURE_INTEGER, double: FIGURE_REAL,                     \
              bool: FIGURE_BOOLEAN, const char *: FIGURE_TEXT)}
/* clang-format on */

static const figure_column arena_columns[] = {
    COLUMN(arena_result, "arena", arena),
    COLUMN(arena_result, "total_allocations", figures.allocations),
    COLUMN(arena_result, "total_bytes_allocated", figures.allocated_bytes),
    COLUMN(arena_result, "current_bytes_allocated", figures.end.live_bytes),
    COLUMN(arena_result, "live_blocks", figures.end.live_blocks),
    COLUMN(arena_result, "peak_bytes_allocated", figures.peak_bytes),
    COLUMN(arena_result, "peak_time", figures.peak_ns),
    COLUMN(arena_result, "capacity", figures.end.capacity),
    COLUMN(arena_result, "segments", figures.end.segments),
    COLUMN(arena_result, "peak_capacity", figures.peak_capacity),
    COLUMN(arena_result, "peak_utilization", figures.peak_utilization),
    COLUMN(arena_result, "free_count", figures.frees),
    COLUMN(arena_result, "reset_count", figures.resets),
    COLUMN(arena_result, "checkpoint_count", figures.checkpoints),
    COLUMN(arena_result, "rollback_count", figures.rollbacks),
    COLUMN(arena_result, "failed_allocations", figures.failures),
    COLUMN(arena_result, "largest_failed_request", figures.largest_failure),
    COLUMN(arena_result, "largest_allocation", figures.largest_allocation),
    COLUMN(arena_result, "padding_bytes", figures.padding_bytes),
    COLUMN(arena_result, "first_allocation_time", figures.first_allocation_ns),
    COLUMN(arena_result, "last_allocation_time", figures.last_allocation_ns),
    COLUMN(arena_result, "unreliable_from", figures.unreliable_ns),
    {0}};

static const figure_column free_space_columns[] = {
    COLUMN(arena_result, "arena", arena),
    COLUMN(arena_result, "had_segments", figures.had_segments),
    COLUMN(arena_result, "peak_fragmentation", figures.peak_fragmentation),
    COLUMN(arena_result, "current_fragmentation", figures.end.fragmentation),
    COLUMN(arena_result, "free_bytes", figures.end.free_bytes),
    COLUMN(arena_result, "contiguous_bytes", figures.end.contiguous_bytes),
    COLUMN(arena_result, "largest_free", figures.end.largest_free),
    COLUMN(arena_result, "releasable_bytes", figures.end.releasable_bytes),
    COLUMN(arena_result, "unreliable_from", figures.unreliable_ns),
    {0}};

static const figure_column cycle_columns[] = {
    COLUMN(cycle_result, "arena", arena),
    COLUMN(cycle_result, "cycle", cycle.number),
    COLUMN(cycle_result, "process", process),
    COLUMN(cycle_result, "thread", thread),
    COLUMN(cycle_result, "start_ns", cycle.start_ns),
    COLUMN(cycle_result, "duration_ns", cycle.duration_ns),
    COLUMN(cycle_result, "strategy", cycle.strategy),
    COLUMN(cycle_result, "succeeded", cycle.succeeded),
    COLUMN(cycle_result, "bytes_moved", cycle.bytes_moved),
    COLUMN(cycle_result, "objects_moved", cycle.objects_moved),
    COLUMN(cycle_result, "fragmentation_before", cycle.fragmentation_before),
    COLUMN(cycle_result, "fragmentation_after", cycle.fragmentation_after),
    COLUMN(cycle_result, "contiguous_before", cycle.contiguous_before),
    COLUMN(cycle_result, "contiguous_after", cycle.contiguous_after),
    {0}};

static const figure_column problem_columns[] = {COLUMN(problem_result, "arena", arena),
                                                COLUMN(problem_result, "kind", kind),
                                                COLUMN(problem_result, "count", count),
                                                {0}};

const figure_table figure_tables[FIGURE_TABLE_COUNT] = {
    [ARENA_FIGURES] = {"arena_figures", false, sizeof(arena_result), arena_columns},
    [FREE_SPACE_FIGURES] = {"free_space_figures", true, sizeof(arena_result), free_space_columns},
    [CYCLE_FIGURES] = {"cycle_figures", true, sizeof(cycle_result), cycle_columns},
    [ARENA_PROBLEMS] = {"arena_problems", false, sizeof(problem_result), problem_columns},
};
