local names = require("warplog.names")
local statistics = require("warplog.statistics")
local work = require("warplog.work")

--- SQL for the GPU time of the name `f.name`, or nil for a trace with no GPU work.
---@param trace warplog.Trace
---@param name string
---@return string?
local function gpu_time(trace, name)
  if not work.launched(trace) then
    return nil
  end
  local ranges = trace:gather({ from = "range_rows", keep = { name, "track", "start_ns", "duration_ns" } })
  local totals = work.launched_during(trace, ranges, { "name" })
  trace:drop(ranges)
  local lookup = trace:lookup({ from = totals, by = "name", value = "gpu_time" })
  return ("iif(count > 0, coalesce(%s(f.name), 0), NULL) AS gpu_time"):format(lookup)
end

---@type warplog.Report
return {
  summary = "Time in each range, pipeline run and stage, and the GPU time that it launched",
  description = "A range's time includes that of the ranges inside it.",
  params = { names.param },
  headline = {
    columns = { "count", "total", "median", "p99", "gpu_time" },
    rows = 3,
    order = 30,
    when = "SELECT count(*) FROM track_rows WHERE kind IN (1, 2)",
  },
  columns = statistics.columns("Range name", {
    statistics.total("gpu_time", "Sum of the durations of the GPU work that its own thread launched inside it"),
  }),
  run = function(trace, args, out)
    local folded = names.folding(trace, args)
    local name = folded.id("name") .. " AS name"
    for row in statistics.rows(trace, { from = "range_rows", by = name }, folded.text("text"), gpu_time(trace, name)) do
      out:row(row)
    end
  end,
}
