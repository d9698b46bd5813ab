local graphs = require("warplog.graphs")
local statistics = require("warplog.statistics")
local window = require("warplog.window")

local LAUNCH = { "process", "correlation" }

-- A source's id for a node holds its graph's in the upper 32 bits.
local NUMBER = "coalesce(node & 0xFFFFFFFF, position) AS number"

local ROWS = [[
SELECT f.graph, f.number AS node, n.text AS name, g.ranges, count, missing AS unfinished, total, mean, median, p95,
  p99, min, max, stddev, 1.0 * total / sum(total) OVER of_graph AS share, 1.0 * offset_ns / count AS start_offset
FROM %s f
LEFT JOIN names n ON n.id = f.name
LEFT JOIN main.graph_nodes g ON g.process = f.process AND g.node = f.node
WINDOW of_graph AS (PARTITION BY f.graph)
ORDER BY sum(total) OVER of_graph DESC, f.graph, total DESC, f.number, n.text]]

local columns = statistics.columns("Kernel name, or kind of copy", {
  { name = "start_offset", type = "duration", help = "Mean time from the launch's start to its own" },
  { name = "ranges", type = "text", help = "The ranges that were open when it was captured" },
})
columns[4].help = "Part of the total of its graph's nodes"
table.insert(columns, 1, { name = "graph", type = "text", key = true, help = "As in the graph report" })
table.insert(columns, 2, {
  name = "node",
  type = "integer",
  key = true,
  help = "The source's number for it, else its place among the launch's kernels or copies",
})

---@type warplog.Report
return {
  summary = "The cost of each node of each CUDA graph, across its replays",
  description = "Needs a trace with a record per node. Filters choose whole launches.",
  columns = columns,
  run = function(trace, _, out)
    local launches = graphs.launches(trace)
    local nodes = trace:join(
      { from = graphs.nodes(trace), by = LAUNCH, keep = { NUMBER, "name", "node", "start_ns", "duration_ns" } },
      { from = launches, by = LAUNCH, keep = { "name AS graph", "start_ns AS launch_start" } }
    )
    local figures = trace:statistics({
      from = nodes,
      where = window.starts(trace, "launch_start"),
      by = { "graph", "number", "name" },
      value = "duration_ns",
      sum = "iif(duration_ns IS NULL, NULL, start_ns - launch_start) AS offset_ns",
      min = { "process", "node" },
    })
    for row in trace:rows(ROWS:format(figures)) do
      out:row(row)
    end
    if trace:value("SELECT 1 FROM " .. launches) and not trace:value("SELECT 1 FROM " .. nodes) then
      out:note("The graphs were timed as a whole, so the trace has no nodes.")
    end
  end,
}
