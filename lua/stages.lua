local beside = require("warplog.beside")
local pipelines = require("warplog.pipelines")
local runs = require("warplog.runs")
local statistics = require("warplog.statistics")
local window = require("warplog.window")
local work = require("warplog.work")

local KEY = { "pipeline", "name" }

local ROWS = [[
SELECT f.*, %s AS pipeline_name, %s AS stage_name, total AS time, missing AS unfinished,
  iif(count > 0 AND :has_self, coalesce(self_ns, 0) + async_ns, NULL) AS self_time,
  1.0 * counted_ns / pipeline_ns AS share
FROM %s f LEFT JOIN names p ON p.id = f.pipeline LEFT JOIN names n ON n.id = f.name
ORDER BY pipeline_ns DESC, pipeline_name, total DESC, stage_name]]

---@param trace warplog.Trace
---@param found warplog.Runs
---@param all_stages string
---@return string
local function self_times(trace, found, all_stages)
  local nested = trace:nest({
    from = all_stages,
    where = pipelines.holds_thread(trace),
    by = "lane",
    tie = "depth AS level",
    keep = { "pipeline", "name", "skipped" },
  })
  local where = window.all(found.kept, window.starts(trace))
  local totals = trace:statistics({ from = nested, where = where, by = KEY, sum = "self_ns" })
  trace:drop(nested)
  return totals
end

---@param trace warplog.Trace
---@param found warplog.Runs
---@param out warplog.Output
---@param needs warplog.Needs
local function add_measured(trace, found, out, needs)
  local stages, all_stages = runs.stages(trace, found)
  local memory = needs(table.unpack(pipelines.memory_columns)) and pipelines.memory(trace, found, KEY) or { false }
  local gpu = needs("gpu_time") and work.launched_during(trace, stages, KEY) or false
  local selves = needs("self_time") and self_times(trace, found, all_stages)
  local others = { { selves, "self_ns" }, { gpu, "gpu_time" }, memory }
  if needs("active_threads", "active_threads_numerator", "active_threads_denominator") then
    others[4], others[5] = pipelines.threads(trace, found, KEY)
  end
  local own = beside(trace, pipelines.stage_times(trace, found), KEY, others)
  local wholes = trace:statistics({ from = found.runs, by = "pipeline", sum = "duration_ns AS pipeline_ns" })
  local figures = beside(trace, own, { "pipeline" }, { { wholes, "pipeline_ns" } })
  local sql = ROWS:format(found.folded.text("p.text"), found.folded.text("n.text"), figures)
  for row in trace:rows(sql, { has_self = needs("self_time") }) do
    row.pipeline, row.name = row.pipeline_name, row.stage_name
    pipelines.complete(row, memory[1], gpu and row.count > 0)
    pipelines.emit(row, out)
  end
end

---@type warplog.Report
return {
  summary = "Time, threads and memory of each stage of each pipeline",
  description = "Runs are chosen as in the pipeline report. An allocation counts for the innermost stage around it.",
  params = runs.params,
  headline = {
    columns = { "count", "time", "share", "median", "p99" },
    rows = 4,
    order = 25,
    when = pipelines.are_marked,
  },
  chart = { kind = "bar", x = "name", y = "self_time", series = "pipeline" },
  columns = {
    { name = "pipeline", type = "text", key = true, help = "Pipeline name" },
    { name = "name", type = "text", key = true, help = "Stage name" },
    statistics.count("count", "Times it ran to its end"),
    statistics.total("time", "Sum of the durations, with the stages inside it"),
    statistics.total("self_time", "The same without those stages"),
    { name = "share", type = "ratio", help = "Its part of the runs that ended; threads or recursion can pass 1" },
    statistics.sampled("mean", "Mean duration", "count", true),
    statistics.sampled("median", "Median duration", "count"),
    statistics.sampled("p99", "99th percentile", "count"),
    { name = "min", type = "duration", detail = true, help = "Shortest" },
    { name = "max", type = "duration", detail = true, help = "Longest" },
    statistics.total("gpu_time", "Sum of the durations of the GPU work that its thread launched inside it"),
    { name = "id", type = "integer", detail = true, help = "Its number, in order of first appearance, or Halide's" },
    table.unpack(pipelines.columns),
  },
  run = function(trace, args, out, needs)
    local found = runs.find(trace, args)
    pipelines.note_rule(trace, found, out)
    add_measured(trace, found, out, needs)
    pipelines.each_profiled(trace, args, true, out, function(row)
      row.name, row.self_time = row.stage, row.time
    end)
  end,
}
