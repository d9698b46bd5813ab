local beside = require("warplog.beside")
local pipelines = require("warplog.pipelines")
local runs = require("warplog.runs")
local statistics = require("warplog.statistics")
local work = require("warplog.work")

local KEY = { "pipeline" }

local ROWS = [[
SELECT f.*, %s AS name, count AS runs, coalesce(total, 0) AS time, missing AS unfinished,
  1e9 * count / (last - first) AS runs_per_second
FROM %s f LEFT JOIN names n ON n.id = f.pipeline
ORDER BY total DESC, %s]]

---@param trace warplog.Trace
---@param found warplog.Runs
---@return string|false
local function gpu_times(trace, found)
  local launched = work.launched(trace)
  if not launched then
    return false
  end
  local scopes, taken = pipelines.scopes(trace, found), { "run", "pipeline" }
  local inputs = runs.place(trace, found, scopes, taken, launched, { "gpu_ns" })
  local function input(from)
    return from and { from = from, where = "range_run NOT NULL", keep = { "range_run AS run", "gpu_ns" } }
  end
  local placed = trace:gather(input(inputs[1]), input(inputs[2]))
  local of_runs = trace:statistics({ from = placed, by = "run", sum = "gpu_ns" })
  trace:drop(placed, table.unpack(inputs))
  local joined = trace:join(
    { from = found.runs, where = "duration_ns NOT NULL", by = "run", keep = "pipeline" },
    { from = of_runs, by = "run", keep = "gpu_ns" }
  )
  return trace:statistics({ from = joined, by = KEY, sum = "gpu_ns AS gpu_time" })
end

---@param trace warplog.Trace
---@param found warplog.Runs
---@param out warplog.Output
local function add_measured(trace, found, out)
  local times = trace:statistics({
    from = found.runs,
    by = KEY,
    value = "duration_ns",
    min = "iif(duration_ns IS NULL, NULL, start_ns) AS first",
    max = "start_ns + duration_ns AS last",
  })
  local stages = trace:statistics({
    from = pipelines.stage_times(trace, found),
    by = KEY,
    sum = "count AS samples",
    min = "id AS first_func_id",
  })
  local memory, gpu = pipelines.memory(trace, found, KEY), gpu_times(trace, found)
  local figures = beside(trace, times, KEY, {
    { stages, "count AS num_funcs", "samples", "first_func_id" },
    { gpu, "gpu_time" },
    memory,
    pipelines.threads(trace, found, KEY),
  })
  local name = found.folded.text("text")
  for row in trace:rows(ROWS:format(name, figures, name)) do
    row.num_funcs, row.samples = row.num_funcs or 0, row.samples or 0
    pipelines.complete(row, memory[1], gpu)
    pipelines.emit(row, out)
  end
end

---@type warplog.Report
return {
  summary = "Runs, time, threads and memory of each pipeline",
  description = "Runs come from the C API, from Halide's profiler, or from plain ranges. For those, a run is a "
    .. "range named by --run, else ProfilerStep, else an outermost range.",
  params = runs.params,
  headline = {
    columns = { "runs", "runs_per_second", "median", "p99", "gpu_time", "active_threads", "memory_peak" },
    rows = 3,
    order = 20,
    when = pipelines.are_marked .. " OR EXISTS (SELECT 1 FROM names WHERE text GLOB 'ProfilerStep*')",
  },
  columns = {
    { name = "name", type = "text", key = true, help = "Pipeline name" },
    statistics.count("runs", "Runs that ended"),
    statistics.total("time", "Sum of their durations"),
    {
      name = "runs_per_second",
      type = "rate",
      better = "higher",
      help = "Runs over the time from the first one's start to the last one's end",
    },
    statistics.sampled("mean", "Mean run time", "runs", true),
    statistics.sampled("median", "Median run time", "runs"),
    statistics.sampled("p99", "99th percentile", "runs"),
    { name = "min", type = "duration", detail = true, help = "Shortest" },
    { name = "max", type = "duration", detail = true, help = "Longest run" },
    statistics.total("gpu_time", "Sum of the durations of the GPU work that those runs launched"),
    { name = "num_funcs", type = "integer", help = "Distinct stages" },
    { name = "first_func_id", type = "integer", detail = true, help = "The lowest id among them in stages" },
    statistics.count("samples", "Stage executions, or Halide's sampler ticks", true),
    table.unpack(pipelines.columns),
  },
  run = function(trace, args, out)
    local found = runs.find(trace, args)
    pipelines.note_rule(trace, found, out)
    add_measured(trace, found, out)
    pipelines.each_profiled(trace, args, false, out, function(row)
      row.name, row.first_func_id = row.pipeline, row.id
      row.mean = row.time and (row.runs or 0) > 0 and row.time / row.runs or nil
    end)
  end,
}
