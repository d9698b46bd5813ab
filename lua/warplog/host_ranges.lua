-- The range that a thread was in.
local cache = require("warplog.cache")
local tracks = require("warplog.tracks")
local window = require("warplog.window")

local host_ranges = {}

local first_unfinished = cache(function(trace)
  local open = { from = "range_rows", history = true, where = "duration_ns IS NULL", min = "start_ns" }
  return trace:value("SELECT start_ns FROM " .. trace:statistics(open))
end)

--- Under a time filter, a condition for the ranges that can be around some rows.
---@param trace warplog.Trace
---@param rows table an input from a relation
---@param duration string how far each reaches
---@return string?
local function near(trace, rows, duration)
  if not trace:filters().timed then
    return nil
  end
  local start = rows.start or "start_ns"
  local ends = { from = rows.from, where = rows.where, min = start .. " AS first" }
  ends.max = ("%s + %s AS last"):format(start, duration)
  local extent = trace:rows("SELECT * FROM " .. trace:statistics(ends))()
  if not (extent and extent.first and extent.last) then
    return "0"
  end
  -- A range that never ended lasts as long as the one around it, which must then be kept too.
  return window.overlaps(math.min(first_unfinished(trace) or extent.first, extent.first), extent.last)
end

--- An input of `nest` or `split`: the ranges that hold a thread, by `lane`, with their `name`.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@param where string?
---@return table
local function input(trace, folded, where)
  return {
    from = "range_rows",
    history = true,
    where = window.all(where, tracks.column(trace, tracks.kind_in("range", "run", "stage"))),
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
  local unused, placed = trace:nest(input(trace, folded, near(trace, points, "0")), points)
  trace:drop(unused)
  return placed
end

--- Cuts intervals wherever the innermost range changes, and adds its `name`.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@param intervals table an input by `lane`
---@return string
function host_ranges.during(trace, folded, intervals)
  return trace:split(intervals, input(trace, folded, near(trace, intervals, "duration_ns")))
end

return host_ranges
