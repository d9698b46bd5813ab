-- The kinds of runtime and driver call that reports tell apart, by the names that CUDA and HIP use.
local cache = require("warplog.cache")
local names = require("warplog.names")
local tracks = require("warplog.tracks")

local calls = {}

local KINDS = {
  synchronize = "text GLOB '*Synchronize*'",
  graph_launch = "text GLOB '*GraphLaunch*'",
  copy = "text GLOB '*Memcpy*' AND text NOT GLOB '*Graph*'",
  asynchronous = "text GLOB '*Async*'",
  allocation = [[
(text GLOB '*Malloc*' OR text GLOB '*Alloc*' OR text GLOB '*Free*' OR text GLOB '*Host*egister*'
  OR text IN ('cuMemCreate', 'cuMemMap', 'cuMemUnmap', 'cuMemRelease', 'cuMemSetAccess'))
AND text NOT GLOB '*Graph*' AND text NOT GLOB '*Get*']],
}

-- A trace can have far more names than its calls use.
local is_called = cache(function(trace)
  local used = trace:statistics({ from = "call_rows", history = true, by = "name" })
  return ("id IN (SELECT name FROM %s) AND "):format(used)
end)

---@alias warplog.CallKind "synchronize"|"graph_launch"|"copy"|"asynchronous"|"allocation"

--- SQL that gives 1 where a column holds the name of such a call, else null.
---@param trace warplog.Trace
---@param kind warplog.CallKind
---@param column? string
---@return string
function calls.is(trace, kind, column)
  return ("%s(%s)"):format(names.where(trace, is_called(trace) .. KINDS[kind]), column or "name")
end

--- An operator's input for all such calls by `lane`, whatever the time filters.
---@param trace warplog.Trace
---@param kind warplog.CallKind
---@param keep string|string[]
---@return table
function calls.by_lane(trace, kind, keep)
  local lane = tracks.lane(trace) .. " AS lane"
  return { from = "call_rows", history = true, where = calls.is(trace, kind), by = lane, keep = keep }
end

return calls
