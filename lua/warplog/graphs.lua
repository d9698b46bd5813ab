-- Graph launches and their nodes. The launches are those of the view graph_launches, which is slow
-- with many nodes. Both relations cover the whole trace, whatever the time filters.
local cache = require("warplog.cache")
local calls = require("warplog.calls")
local tracks = require("warplog.tracks")

local graphs = {}

local KEY = { "process", "correlation" }
-- Spares the join most work that is in no graph, with a lookup of bounded size.
local SIEVE = "correlation % 1048573"

local launch_calls = cache(function(trace)
  local keep = { tracks.named(trace, "process"), "correlation", tracks.lane(trace) .. " AS lane", "start_ns" }
  local all = trace:gather({ from = "call_rows", history = true, where = calls.is(trace, "graph_launch"), keep = keep })
  return trace:statistics({ from = all, by = KEY, min = { "lane AS call_lane", "start_ns AS call_ns" } })
end)

--- A row per kernel, copy or memset of a launch: process, correlation, is_kernel, position (among
--- the launch's kernels, or among its other nodes), track, start_ns, duration_ns, name, graph, node.
---@type fun(trace: warplog.Trace): string
graphs.nodes = cache(function(trace)
  local called = launch_calls(trace)
  local may_be_called = trace:lookup({ from = called, by = SIEVE .. " AS remainder", value = "1" })
  local where = ("graph NOT NULL OR %s(%s)"):format(may_be_called, SIEVE)
  local shared = { "track", "start_ns", "duration_ns", "name", "graph", "node" }
  local function input(from, shape, is_kernel)
    local keep = { tracks.named(trace, "process"), "correlation", shape, is_kernel, table.unpack(shared) }
    return { from = from, history = true, where = where, keep = keep }
  end
  local work = trace:gather(input("kernel_rows", "shape", "1 AS is_kernel"), input("copy_rows", "NULL", "0"))
  local joined = trace:join(
    { from = work, by = KEY, keep = { "shape", "is_kernel", table.unpack(shared) } },
    { from = called, by = KEY, keep = "1 AS is_called" }
  )
  trace:drop(work, may_be_called)
  local ordered = trace:sequence({
    from = joined,
    where = "correlation NOT NULL AND (graph NOT NULL OR is_called)",
    by = { "process", "correlation", "is_kernel" },
    tie = "name",
    keep = { "track", "duration_ns", "name", "shape", "graph", "node" },
  })
  trace:drop(joined)
  return ordered
end)

local MIXED = [[
((coalesce(name, 0) * 1103515245 + coalesce(shape, 0) * 742938285 + (position + 1) * 950706376) % 2147483647)]]

--- Each launch's nodes and its rows of graph_rows, merged.
---@param trace warplog.Trace
---@return string
local function merge(trace)
  local device = tracks.named(trace, "device")
  local of_nodes = trace:statistics({
    from = graphs.nodes(trace),
    by = KEY,
    sum = {
      "is_kernel AS kernels",
      ("iif(is_kernel AND graph IS NULL, %s * %s %% 2147483629, NULL) AS signature"):format(MIXED, MIXED),
    },
    min = { device, "graph", "start_ns AS traced_start", "start_ns + duration_ns NOT NULL AS is_traced" },
    max = "start_ns + duration_ns AS traced_end",
  })
  -- A column's name, then what gives it for nodes, and for a row of graph_rows.
  local columns = {
    { "process", "process", tracks.column(trace, "process") },
    { "correlation", "correlation", "correlation" },
    { "alone", "NULL", "iif(correlation IS NULL, rowid, NULL)" },
    { "traced_end", "traced_end", "iif(source = 1, start_ns + duration_ns, NULL)" },
    { "device", "device", tracks.column(trace, "device") },
    { "graph", "graph", "graph" },
    { "kernels", "kernels", "NULL" },
    { "signature", "signature", "NULL" },
    { "traced_start", "traced_start", "iif(source = 1, start_ns, NULL)" },
    { "is_traced", "is_traced", "iif(source = 1, start_ns + duration_ns NOT NULL, NULL)" },
    { "own_start", "NULL", "iif(source = 0, start_ns, NULL)" },
    { "own_duration", "NULL", "iif(source = 0, duration_ns, NULL)" },
    { "own_lane", "NULL", ("iif(%s, %s, NULL)"):format(tracks.column(trace, "thread NOT NULL"), tracks.lane(trace)) },
    { "own_name", "NULL", "name" },
    { "own_launch", "NULL", "launch_ns" },
    { "operations", "NULL", "operations" },
  }
  local all, left, right = {}, {}, {}
  for index, column in ipairs(columns) do
    all[index], left[index], right[index] = column[1], column[2] .. " AS " .. column[1], column[3]
  end
  local parts = trace:gather({ from = of_nodes, keep = left }, { from = "graph_rows", history = true, keep = right })
  local merged = trace:statistics({
    from = parts,
    by = { table.unpack(all, 1, 3) },
    max = all[4],
    min = { table.unpack(all, 5) },
  })
  trace:drop(of_nodes, parts)
  return merged
end

local NAME = [[
CAST(coalesce((SELECT text FROM names WHERE id = own_name), 'graph ' || graph,
  'unnamed graph' || coalesce(' ' || %s(signature), '')) AS TEXT) AS name]]

--- A row per launch: name (as text), process, correlation, device, start_ns, duration_ns,
--- operations, and the launching thread's `lane` and `launch_ns`.
---@type fun(trace: warplog.Trace): string
graphs.launches = cache(function(trace)
  local merged = merge(trace)
  local joined = trace:join({
    from = merged,
    by = KEY,
    keep = {
      "iif(is_traced, traced_start, coalesce(own_start, traced_start)) AS start_ns",
      "iif(is_traced, traced_end - traced_start, own_duration) AS duration_ns",
      "coalesce(operations, kernels) AS operations",
      "iif(own_name IS NULL AND graph IS NULL, signature, NULL) AS signature",
      "device",
      "graph",
      "own_name",
      "own_lane",
      "own_launch",
    },
  }, { from = launch_calls(trace), by = KEY, keep = { "call_lane", "call_ns" } })
  local firsts = trace:statistics({ from = joined, where = "signature NOT NULL", by = "signature", min = "start_ns" })
  local numbers = "SELECT signature, row_number() OVER (ORDER BY start_ns, signature) AS number FROM " .. firsts
  local named = trace:gather({
    from = joined,
    keep = {
      NAME:format(trace:lookup({ from = numbers, by = "signature", value = "number" })),
      "coalesce(call_lane, own_lane) AS lane",
      "coalesce(call_ns, own_launch) AS launch_ns",
      "process",
      "correlation",
      "device",
      "start_ns",
      "duration_ns",
      "operations",
    },
  })
  trace:drop(merged, joined)
  return named
end)

return graphs
