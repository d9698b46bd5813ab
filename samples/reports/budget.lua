-- Budgets for the arena sample.
--
--   warplog check samples/reports/budget.lua arena.db --baseline earlier.db
return {
  { name = "no failed requests", report = "arena", column = "failed_allocations", max = 0 },
  { name = "no leak", report = "leaks", args = { growing = true }, max_rows = 0 },
  { report = "arena", column = "peak_bytes_allocated", max = "12MiB", max_growth = "2%" },
  { report = "defrag", column = "current_fragmentation", max = "90%" },
  { report = "stages", where = { name = "compute" }, column = "median", max = "50ms", args = { skip_runs = 3 } },
}
