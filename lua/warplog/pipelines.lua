-- The figures that the pipeline and stages reports have in common.
local beside = require("warplog.beside")
local cache = require("warplog.cache")
local concat = require("warplog.concat")
local runs = require("warplog.runs")
local statistics = require("warplog.statistics")
local tracks = require("warplog.tracks")

local pipelines = {}

--- SQL that tells whether runs are more than the outermost ranges, which the ranges report shows.
pipelines.are_marked = [[
SELECT :run NOT NULL OR EXISTS (SELECT 1 FROM track_rows WHERE kind = 3) OR EXISTS (SELECT 1 FROM main.profile_rows)]]

---@param name string
---@param help string
---@param additive? boolean
---@param detail? boolean
---@return warplog.Column
local function bytes(name, help, additive, detail)
  return { name = name, type = "bytes", better = "lower", additive = additive, detail = detail, help = help }
end

---@type warplog.Column[]
pipelines.columns = {
  { name = "active_threads", type = "number", help = "Threads at work, while any is" },
  bytes("memory_peak", "Highest live bytes of its allocations"),
  {
    name = "active_threads_numerator",
    type = "integer",
    additive = true,
    detail = true,
    help = "Nanoseconds in a stage, summed over runs and threads; or Halide's count",
  },
  {
    name = "active_threads_denominator",
    type = "integer",
    additive = true,
    detail = true,
    help = "Nanoseconds with any thread in a stage, summed over runs; or Halide's count",
  },
  {
    name = "num_allocs",
    type = "integer",
    better = "lower",
    additive = true,
    detail = true,
    help = "Arena allocations",
  },
  bytes("memory_total", "Sum of those allocations", true, true),
  bytes("memory_current", "Their live bytes at the end", nil, true),
  statistics.count("unfinished", "Times it never ended, and has no duration", true),
  statistics.stddev,
  { name = "source", type = "text", key = true, detail = true, help = "events, or profile for Halide's own figures" },
}

--- A condition for the stages that hold a thread, as those that may end on another don't.
---@param trace warplog.Trace
---@return string
function pipelines.holds_thread(trace)
  return tracks.column(trace, tracks.kind_in("range", "stage"))
end

---@param trace warplog.Trace
---@param found warplog.Runs
---@param by string[]
---@return table numerator, table denominator as `beside` takes them
function pipelines.threads(trace, found, by)
  local _, stages = runs.stages(trace, found)
  local where = pipelines.holds_thread(trace) .. (found.kept and " AND " .. found.kept or "")
  local of_threads = trace:union({ from = stages, where = where, by = concat(by, { "run", "lane" }) })
  local of_runs = trace:union({ from = of_threads, by = concat(by, { "run" }) })
  local function total(intervals, name)
    return { trace:statistics({ from = intervals, by = by, sum = "duration_ns AS " .. name }), name }
  end
  local numerator = total(of_threads, "active_threads_numerator")
  local denominator = total(of_runs, "active_threads_denominator")
  trace:drop(of_threads, of_runs)
  return numerator, denominator
end

--- The spans in which a thread is inside a run (`name` is null) or a stage.
---@type fun(trace: warplog.Trace, found: warplog.Runs): string
pipelines.scopes = cache(function(trace, found)
  local _, stages = runs.stages(trace, found)
  local shared = { "lane", "start_ns", "duration_ns", "run", "pipeline", "skipped" }
  return trace:gather(
    { from = found.all_runs, keep = concat(shared, { "NULL AS name", "NULL AS depth" }) },
    { from = stages, where = pipelines.holds_thread(trace), keep = concat(shared, { "name", "depth" }) }
  )
end)

local allocations = cache(function(trace, found)
  local blocks = trace:blocks({ lent = false })
  local unused, placed = trace:nest(
    { from = pipelines.scopes(trace, found), by = "lane", tie = "depth", keep = { "pipeline", "name", "skipped" } },
    { from = blocks, by = tracks.lane(trace) .. " AS lane", keep = { "duration_ns", "bytes" } }
  )
  trace:drop(blocks, unused)
  return placed
end)

--- The memory figures of the innermost run or stage around each allocation, as `beside` takes them.
---@param trace warplog.Trace
---@param found warplog.Runs
---@param by string[]
---@return table
function pipelines.memory(trace, found, by)
  local keys = {}
  for index, key in ipairs(by) do
    keys[index] = ("range_%s AS %s"):format(key, key)
  end
  local levels = tracks.any(trace, "arena NOT NULL AND thread NOT NULL")
    and trace:level({
      from = allocations(trace, found),
      where = found.kept and "range_skipped IS NOT 1",
      by = keys,
      value = "bytes",
    })
  return { levels, "count AS num_allocs", "total AS memory_total", "final AS memory_current", "peak AS memory_peak" }
end

pipelines.memory_columns = { "num_allocs", "memory_total", "memory_current", "memory_peak" }

--- Completes a row of figures from events. A figure that was measured but met nothing is 0.
---@param row table
---@param has_memory any
---@param has_gpu any
function pipelines.complete(row, has_memory, has_gpu)
  for _, name in ipairs(has_memory and pipelines.memory_columns or {}) do
    row[name] = row[name] or 0
  end
  row.gpu_time = has_gpu and (row.gpu_time or 0) or nil
  row.source = "events"
end

--- Adds the row's ratio of threads and emits it.
---@param row table
---@param out warplog.Output
function pipelines.emit(row, out)
  local denominator = row.active_threads_denominator
  row.active_threads = denominator and denominator > 0 and (row.active_threads_numerator or 0) / denominator or nil
  out:row(row)
end

--- Adds each stage's `id`. Ids follow those of any profile, and each pipeline's stages have neighbouring ones.
---@param trace warplog.Trace
---@param times string is used up
---@param keep string[]
---@return string
local function numbered(trace, times, keep)
  local firsts = trace:statistics({ from = times, by = "pipeline", min = "first AS pipeline_first" })
  local both = beside(trace, times, { "pipeline" }, { { firsts, "pipeline_first" } })
  local order = { "pipeline_first", "pipeline", "first", "name" }
  local sorted = trace:sort({ from = both, by = order, keep = keep })
  keep = concat(keep, { "pipeline", "name" })
  local counted = trace:sequence({ from = sorted, start = "0 AS place", keep = keep })
  local first_id = trace:value("SELECT coalesce(max(stage_id), -1) + 1 FROM main.profile_rows")
  local all = trace:gather({ from = counted, keep = concat(keep, { ("position + %d AS id"):format(first_id) }) })
  trace:drop(times, firsts, both, sorted, counted)
  return all
end

--- The statistics of each stage's durations, with its `id`, the part of the total that is in counted
--- runs (`counted_ns`) and the part that held no thread (`async_ns`).
---@type fun(trace: warplog.Trace, found: warplog.Runs): string
pipelines.stage_times = cache(function(trace, found)
  local times = trace:statistics({
    from = runs.stages(trace, found),
    by = { "pipeline", "name" },
    value = "duration_ns",
    sum = {
      "duration_ns * counted AS counted_ns",
      ("iif(%s, 0, duration_ns) AS async_ns"):format(pipelines.holds_thread(trace)),
    },
    min = "start_ns AS first",
  })
  local keep = { "count", "missing", "total", "counted_ns", "async_ns" }
  return numbered(trace, times, concat(keep, { "mean", "median", "p99", "min", "max", "stddev" }))
end)

local PROFILE = [[
WITH totals AS (
  SELECT pipeline, stage, min(stage_id) AS id, max(stage_count) AS num_funcs, sum(runs) AS runs,
    sum(samples) AS samples, sum(time_ns) AS time, sum(active_threads_numerator) AS active_threads_numerator,
    sum(active_threads_denominator) AS active_threads_denominator, sum(num_allocs) AS num_allocs,
    sum(memory_total) AS memory_total, sum(memory_current) AS memory_current, max(memory_peak) AS memory_peak
  FROM main.profiles
  WHERE coalesce(process = :process, 1) AND coalesce(pipeline = :run, 1)
  GROUP BY pipeline, stage
)
SELECT own.*, 1.0 * own.time / whole.time AS share
FROM totals own LEFT JOIN totals whole ON whole.pipeline = own.pipeline AND whole.stage IS NULL
WHERE (own.stage NOT NULL) = :stages
ORDER BY whole.time DESC, own.pipeline, own.time DESC, own.stage]]

--- Calls `take` with the totals of each pipeline, or each stage, that a profiler such as Halide's
--- gave. They can't be told by time, so under a time filter a row has only its names and ids.
---@param trace warplog.Trace
---@param args table
---@param stages boolean
---@param out warplog.Output
---@param take fun(row: table)
function pipelines.each_profiled(trace, args, stages, out, take)
  local filters = trace:filters()
  for row in trace:rows(PROFILE, { process = filters.process, run = args.run, stages = stages }) do
    if filters.timed then
      out:note("A profile holds totals only, so its figures are null under a time filter.")
      row = { pipeline = row.pipeline, stage = row.stage, id = row.id, num_funcs = row.num_funcs }
    elseif args.skip_runs > 0 then
      out:warn("--skip-runs leaves no run out of a profile, which holds totals only")
    end
    row.source = "profile"
    take(row)
    pipelines.emit(row, out)
  end
end

--- Says which rule chose the runs, if it chose any.
---@param trace warplog.Trace
---@param found warplog.Runs
---@param out warplog.Output
function pipelines.note_rule(trace, found, out)
  if trace:value("SELECT 1 FROM " .. found.all_runs) then
    out:note(found.rule)
  end
end

return pipelines
