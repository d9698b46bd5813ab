local arenas = require("warplog.arenas")

local FIGURES = [[
SELECT a.name, a.process, a.device, a.layout, a.partial, f.*,
  1.0 * total_bytes_allocated / total_allocations AS average_allocation_size,
  1e9 * total_allocations / (last_allocation_time - first_allocation_time) AS allocation_rate,
  1.0 * current_bytes_allocated / capacity AS utilization_ratio
FROM arena_figures f JOIN arenas a USING (arena)
ORDER BY peak_bytes_allocated DESC, a.name, a.process, a.device]]

---@type warplog.Report
return {
  summary = "Allocations, live bytes, peak and utilization of each arena",
  description = "Under a time filter, counts cover the window and live bytes include what came "
    .. "before it.",
  headline = {
    columns = {
      "peak_bytes_allocated",
      "peak_utilization",
      "total_allocations",
      "failed_allocations",
    },
    rows = 3,
    order = 60,
  },
  columns = arenas.columns({
    { name = "peak_bytes_allocated", type = "bytes", better = "lower", help = "Most live bytes" },
    { name = "current_bytes_allocated", type = "bytes", better = "lower", help = "Live at end" },
    { name = "capacity", type = "bytes", better = "lower", help = "Reserved at the end" },
    { name = "peak_utilization", type = "ratio", help = "Highest live bytes / capacity" },
    { name = "total_allocations", type = "integer", better = "lower", help = "Requests met" },
    { name = "failed_allocations", type = "integer", better = "lower", help = "Failed requests" },
    { name = "total_bytes_allocated", type = "bytes", better = "lower", help = "Sum, as charged" },
    { name = "average_allocation_size", type = "bytes", help = "Total bytes / allocations" },
    { name = "allocation_rate", type = "rate", help = "Allocations a second, first to last" },
    { name = "utilization_ratio", type = "ratio", help = "Live bytes / capacity at the end" },
  }, {
    { name = "reset_count", type = "integer", help = "Resets" },
    { name = "checkpoint_count", type = "integer", help = "Checkpoints taken" },
    { name = "rollback_count", type = "integer", help = "Rollbacks" },
    { name = "free_count", type = "integer", help = "Calls that free one block" },
    { name = "first_allocation_time", type = "time", help = "When the first allocation was made" },
    { name = "last_allocation_time", type = "time", help = "When the last allocation was made" },
    { name = "peak_time", type = "time", help = "When live bytes reached their peak" },
    { name = "peak_capacity", type = "bytes", better = "lower", help = "Most ever reserved" },
    { name = "live_blocks", type = "integer", better = "lower", help = "Blocks live at the end" },
    { name = "segments", type = "integer", help = "Segments held at the end" },
    { name = "largest_allocation", type = "bytes", help = "Largest successful request" },
    { name = "largest_failed_request", type = "bytes", help = "Largest failed request" },
    { name = "padding_bytes", type = "bytes", better = "lower", help = "Charged, not requested" },
  }),
  run = function(trace, _, out)
    for row in trace:rows(FIGURES) do
      arenas.emit(row, out)
    end
  end,
}
