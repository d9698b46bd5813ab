-- GPU work (kernels, copies, memsets and whole-graph records) and the calls that launched it.
local cache = require("warplog.cache")
local concat = require("warplog.concat")
local names = require("warplog.names")
local tracks = require("warplog.tracks")
local window = require("warplog.window")

local work = { KERNEL = 1, COPY = 2, GRAPH = 3 }

--- SQL that tells whether the trace has any GPU work.
work.exists = [[
SELECT EXISTS (SELECT 1 FROM main.kernel_rows) OR EXISTS (SELECT 1 FROM main.copy_rows)
  OR EXISTS (SELECT 1 FROM main.graph_rows WHERE source = 1)]]

local records = cache(function(trace, where)
  local function input(from, kind, condition)
    local keep = { "track", "start_ns", "duration_ns", "correlation", "name", "graph", kind .. " AS kind" }
    return { from = from, history = true, where = window.all(where, condition), keep = keep }
  end
  return trace:gather(
    input("kernel_rows", work.KERNEL),
    input("copy_rows", work.COPY),
    input("graph_rows", work.GRAPH, "source = 1")
  )
end)

--- The work that reaches into the window: track, start_ns, duration_ns, correlation, name, graph, kind.
---@param trace warplog.Trace
---@return string
function work.records(trace)
  return records(trace, window.reaches(trace))
end

--- Under a time filter, a condition that spares a join the ids that an input cannot match.
---@param trace warplog.Trace
---@param input table
---@return string?
local function matchable(trace, input)
  if not trace:filters().timed then
    return nil
  end
  local extremes = trace:statistics({
    from = input.from,
    where = input.where,
    history = input.history,
    min = "correlation AS least",
    max = "correlation AS most",
  })
  return trace:value("SELECT 'correlation >= ' || least || ' AND correlation <= ' || most FROM " .. extremes) or "0"
end

--- Adds to each row of an input its `process` and the call with its `correlation`: the `lane` of the
--- calling thread, `call_name`, `call_ns` and `call_duration_ns`.
---@param trace warplog.Trace
---@param input table with no `by`, from rows that have `track` and `correlation`
---@return string
function work.with_calls(trace, input)
  input.by = tracks.launch(trace)
  local call =
    { tracks.lane(trace) .. " AS lane", "name AS call_name", "start_ns AS call_ns", "duration_ns AS call_duration_ns" }
  local calls = { from = "call_rows", history = true, where = matchable(trace, input), by = input.by, keep = call }
  return trace:join(input, calls)
end

-- Launches that the program timed itself, and that no profiler saw.
local UNTRACED = "source = 0 AND correlation IS NULL AND launch_ns NOT NULL AND %s"

--- Each piece of work as `gpu_ns`, at the `process`, `lane` and `start_ns` of its launch. Nil for a
--- trace with no GPU work.
---@type fun(trace: warplog.Trace): string?
work.launched = cache(function(trace)
  local traced = trace:value(work.exists) == 1
  if not traced and not trace:value("SELECT 1 FROM main.graph_rows") then
    return nil
  end
  local where = matchable(trace, { from = "call_rows", history = true, where = window.reaches_ranges(trace) })
  local called = work.with_calls(trace, { from = records(trace, where), keep = "duration_ns" })
  local points = trace:gather(
    { from = called, keep = { "process", "lane", "call_ns AS start_ns", "duration_ns AS gpu_ns" } },
    {
      from = "graph_rows",
      history = true,
      where = UNTRACED:format(tracks.column(trace, "thread NOT NULL")),
      keep = { tracks.named(trace, "process"), tracks.lane(trace), "launch_ns", "duration_ns" },
    }
  )
  trace:drop(called)
  return points
end)

local running_totals = cache(function(trace)
  local from = work.launched(trace)
  return trace:sequence({ from = from, by = "lane", keep = "gpu_ns", sum = "gpu_ns AS ns", where = "lane NOT NULL" })
end)

--- The GPU time launched during intervals, as `gpu_time` for each key. Nil as for `launched`.
---@param trace warplog.Trace
---@param from string has `track`, `start_ns` and `duration_ns`
---@param by string[] the key's columns
---@return string?
function work.launched_during(trace, from, by)
  if not work.launched(trace) then
    return nil
  end
  -- Intervals can overlap in any way, so each takes the difference of its thread's running total.
  local function edge(time, is_end)
    local keep = { tracks.lane(trace) .. " AS lane", time .. " - 1 AS edge_ns", is_end .. " AS is_end" }
    return { from = from, where = "duration_ns > 0", keep = concat(keep, by) }
  end
  local edges = trace:gather(edge("start_ns", 0), edge("start_ns + duration_ns", 1))
  local so_far = "coalesce(earlier_ns, 0) + coalesce(gpu_ns, 0) AS so_far"
  local read = trace:join(
    { from = edges, by = "lane", start = "edge_ns", keep = { "is_end", table.unpack(by) } },
    { from = running_totals(trace), by = "lane", start = "start_ns", keep = so_far }
  )
  local totals = trace:statistics({ from = read, by = by, sum = "(2 * is_end - 1) * coalesce(so_far, 0) AS gpu_time" })
  trace:drop(edges, read)
  return totals
end

local SPANS = [[
SELECT device, min(first) AS start_ns, max(last) - min(first) AS duration_ns
FROM (SELECT device, first, last FROM %s UNION ALL SELECT device, first, last FROM %s)
GROUP BY device]]

---@class warplog.Occupancy
---@field by_kind string the union of work by `device`, `kind` and `communicates`
---@field busy string the union of work by `device`
---@field span string by `device`, from its first work to its last, within the window
---@field counts string the `count` of records by `device` and `kind`

---@type fun(trace: warplog.Trace): warplog.Occupancy
work.occupancy = cache(function(trace)
  local all, device = work.records(trace), tracks.named(trace, "device")
  local communicates = names.where(trace, "text LIKE 'nccl%'")
  local by_kind = trace:union({ from = all, by = { device, "kind", communicates .. "(name) AS communicates" } })
  local busy = trace:union({ from = by_kind, by = "device" })
  -- Work of no length is in no union, but still bounds the span.
  local starts = trace:statistics({
    from = all,
    where = window.all("duration_ns NOT NULL", window.starts(trace)),
    by = { device, "kind" },
    min = "start_ns AS first",
    max = "start_ns AS last",
  })
  local ends =
    trace:statistics({ from = busy, by = "device", min = "start_ns AS first", max = "start_ns + duration_ns AS last" })
  local span = trace:union({ from = SPANS:format(starts, ends), by = "device" })
  return { by_kind = by_kind, busy = busy, span = span, counts = starts }
end)

return work
