local beside = require("warplog.beside")
local calls = require("warplog.calls")
local graphs = require("warplog.graphs")
local statistics = require("warplog.statistics")
local window = require("warplog.window")

local LAUNCH = { "process", "correlation" }

local ROWS = [[
SELECT *, count AS launches, missing AS untimed, total AS device_elapsed_ns,
  iif(:has_calls AND has_thread, coalesce(blocked_ns, 0), NULL) AS final_sync_misattributed_ns
FROM %s ORDER BY total DESC, name]]

--- The launches that the filters choose, each with its nodes' union and the gap before it.
---@param trace warplog.Trace
---@return string
local function chosen_launches(trace)
  local own = { "lane", "launch_ns", "duration_ns", "operations" }
  local ordered = trace:sequence({
    from = graphs.launches(trace),
    by = { "name", "process", "device" },
    keep = { "correlation", table.unpack(own) },
    previous = "start_ns + duration_ns AS end_ns",
  })
  local unions = trace:union({ from = graphs.nodes(trace), history = true, by = LAUNCH })
  local busy = trace:statistics({ from = unions, by = LAUNCH, sum = "duration_ns AS busy_ns" })
  local keep = { "name", "start_ns", "max(start_ns - previous_end_ns, 0) AS gap_ns", table.unpack(own) }
  local chosen = trace:join(
    { from = ordered, where = window.starts(trace), by = LAUNCH, keep = keep },
    { from = busy, by = LAUNCH, keep = "busy_ns" }
  )
  trace:drop(ordered, unions, busy)
  return chosen
end

---@param trace warplog.Trace
---@param launches string
---@return string
local function blocked_times(trace, launches)
  local pieces = trace:split(
    { from = launches, by = "lane", keep = { "name", "launch_ns" } },
    calls.by_lane(trace, "synchronize", "start_ns AS sync_ns")
  )
  local later = "sync_ns >= coalesce(launch_ns, sync_ns)"
  return trace:statistics({ from = pieces, where = later, by = "name", sum = "duration_ns AS blocked_ns" })
end

---@type warplog.Report
return {
  summary = "Device time of each CUDA graph, and how much of it a synchronize was billed for",
  description = "Where the source doesn't identify a graph, launches with the same sequence of kernels and "
    .. "launch shapes are one graph.",
  headline = {
    columns = { "launches", "device_elapsed_ns", "median", "final_sync_misattributed_ns" },
    rows = 2,
    order = 35,
    when = "SELECT 1 FROM main.graph_rows UNION ALL SELECT 1 FROM names WHERE text GLOB '*GraphLaunch*'",
  },
  columns = {
    { name = "name", type = "text", key = true, help = "The program's name for it, else its id or a number" },
    statistics.count("launches", "Launches whose device time is known"),
    statistics.total("device_elapsed_ns", "Sum of their times on the device"),
    statistics.count("timed_scan_filter_invocations", "Operations in them: the program's count, else kernel nodes"),
    {
      name = "final_sync_misattributed_ns",
      type = "duration",
      additive = true,
      help = "Their device time while the launching thread was blocked in a later synchronize",
    },
    statistics.sampled("median", "Median time of a launch", "launches"),
    statistics.sampled("p99", "99th percentile", "launches"),
    { name = "max", type = "duration", help = "Longest launch" },
    statistics.total("node_busy_ns", "Union of the nodes; the rest of the device time is lost inside the graph"),
    { name = "launch_delay", type = "duration", help = "Median time from the launch call to the start on the device" },
    statistics.duration("replay_gap", "Median time from the end of a launch to the start of the next"),
    statistics.sampled("mean", "Mean time of a launch", "launches", true),
    statistics.stddev,
    statistics.count("untimed", "Launches whose device time is not known", true),
  },
  run = function(trace, _, out)
    local launches = chosen_launches(trace)
    local times = trace:statistics({
      from = launches,
      by = "name",
      value = "duration_ns",
      sum = {
        "iif(duration_ns IS NULL, NULL, operations) AS timed_scan_filter_invocations",
        "iif(duration_ns IS NULL, NULL, busy_ns) AS node_busy_ns",
      },
      max = "lane NOT NULL AND duration_ns NOT NULL AS has_thread",
    })
    local figures = beside(trace, times, { "name" }, {
      { blocked_times(trace, launches), "blocked_ns" },
      { trace:statistics({ from = launches, by = "name", value = "start_ns - launch_ns" }), "median AS launch_delay" },
      { trace:statistics({ from = launches, by = "name", value = "gap_ns" }), "median AS replay_gap" },
    })
    local has_calls = trace:value("SELECT EXISTS (SELECT 1 FROM main.call_rows)")
    for row in trace:rows(ROWS:format(figures), { has_calls = has_calls }) do
      out:row(row)
    end
  end,
}
