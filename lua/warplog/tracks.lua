-- What the `track` of an event table's row stands for, as SQL that operators evaluate quickly.
--
--   trace:union({ from = "kernel_rows", by = tracks.column(trace, "device") .. " AS device" })
local tracks = {}

--- SQL for an integer expression over the columns of `track_rows`. A condition serves as `where`.
---@param trace warplog.Trace
---@param expression string
---@return string
function tracks.column(trace, expression)
  return trace:lookup({ from = "track_rows", by = "id", value = expression }) .. "(track)"
end

--- SQL for the row's lane: one track that stands for all those of its process and thread.
---@param trace warplog.Trace
---@return string
function tracks.lane(trace)
  local lanes = "SELECT id, min(id) OVER (PARTITION BY process, thread) AS lane FROM track_rows"
  return trace:lookup({ from = lanes, by = "id", value = "lane" }) .. "(track)"
end

return tracks
