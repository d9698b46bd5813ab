local beside = require("warplog.beside")
local statistics = require("warplog.statistics")
local work = require("warplog.work")

local QUEUED = "start_ns - call_ns - call_duration_ns"

local ROWS = [[
SELECT f.*, n.text AS kernel, total AS run_total, mean AS run_mean, median AS run_median, stddev AS run_stddev
FROM %s f LEFT JOIN names n ON n.id = f.name
ORDER BY total DESC, kernel]]

--- As `statistics.sampled`, with the spread that shares the column's first word.
---@param name string
---@param help string
---@param count string
---@param detail? boolean
---@return warplog.Column
local function sampled(name, help, count, detail)
  local spread = name:match("^%a+") .. "_stddev"
  return statistics.duration(name, help, { count = count, spread = spread, detail = detail })
end

---@type warplog.Report
return {
  summary = "For each kernel, the time in its launch call, in the queue and on the GPU",
  description = "A kernel that starts before its call returns was not queued. Each node of a graph has the whole "
    .. "launch call as its call.",
  columns = {
    { name = "name", type = "text", key = true, help = "Kernel name" },
    statistics.count("count", "Times it ran to its end"),
    sampled("call_mean", "Mean time in the launch call", "called"),
    sampled("call_median", "Median time in the launch call", "called", true),
    statistics.count("queued", "Times it started after the call had returned"),
    { name = "queue_mean", type = "duration", help = "Mean time from the call's return to its start, where queued" },
    { name = "queue_median", type = "duration", detail = true, help = "Median of the same" },
    { name = "queue_max", type = "duration", help = "Longest of the same" },
    sampled("run_mean", "Mean time on the GPU", "count"),
    sampled("run_median", "Median time on the GPU", "count", true),
    statistics.total("run_total", "Sum of the times on the GPU"),
    statistics.count("called", "Times its launch call is in the trace", true),
    { name = "call_stddev", type = "duration", detail = true, help = "Standard deviation of the call's time" },
    { name = "run_stddev", type = "duration", detail = true, help = "Standard deviation of the time on the GPU" },
  },
  run = function(trace, _, out)
    local kernels = work.with_calls(trace, { from = "kernel_rows", keep = { "name", "start_ns", "duration_ns" } })
    local function times(value, where)
      return trace:statistics({ from = kernels, where = where, by = "name", value = value })
    end
    local figures = beside(trace, times("duration_ns"), { "name" }, {
      {
        times("call_duration_ns"),
        "count AS called",
        "mean AS call_mean",
        "median AS call_median",
        "stddev AS call_stddev",
      },
      {
        times(QUEUED, QUEUED .. " > 0"),
        "count AS queued",
        "mean AS queue_mean",
        "median AS queue_median",
        "max AS queue_max",
      },
    })
    for row in trace:rows(ROWS:format(figures)) do
      row.name, row.queued = row.kernel, row.called > 0 and (row.queued or 0) or nil
      out:row(row)
    end
  end,
}
