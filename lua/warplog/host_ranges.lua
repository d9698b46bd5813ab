-- The range that a thread was in.
local tracks = require("warplog.tracks")

local host_ranges = {}

--- An input of `nest` or `split`: the ranges that hold a thread, by `lane`, with their `name`.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@return table
function host_ranges.input(trace, folded)
  local kinds = tracks.kinds
  return {
    from = "range_rows",
    history = true,
    where = tracks.column(trace, ("kind IN (%d, %d, %d)"):format(kinds.range, kinds.run, kinds.stage)),
    by = tracks.lane(trace) .. " AS lane",
    tie = "depth AS level",
    keep = folded.id("name") .. " AS name",
  }
end

--- Adds to points the innermost range around each, as `range_name`.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@param points table an input by `lane`
---@return string
function host_ranges.around(trace, folded, points)
  local unused, placed = trace:nest(host_ranges.input(trace, folded), points)
  trace:drop(unused)
  return placed
end

return host_ranges
