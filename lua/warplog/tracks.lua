-- What the `track` of an event table's row stands for, as SQL that operators evaluate quickly.
--
--   trace:union({ from = "kernel_rows", by = tracks.column(trace, "device") .. " AS device" })
local cache = require("warplog.cache")

local tracks = {}

-- The ids of track_kinds.
local KINDS = { range = 1, async_range = 2, run = 3, stage = 4, async_stage = 5 }

--- A condition on `track_rows`.
---@param ... "range"|"async_range"|"run"|"stage"|"async_stage"
---@return string
function tracks.kind_in(...)
  local ids = {}
  for index, kind in ipairs({ ... }) do
    ids[index] = KINDS[kind]
  end
  return ("kind IN (%s)"):format(table.concat(ids, ", "))
end

--- SQL for an integer expression over the columns of `track_rows`. A condition serves as `where`.
---@type fun(trace: warplog.Trace, expression: string): string
tracks.column = cache(function(trace, expression)
  local values = ("SELECT id, %s AS value FROM track_rows"):format(expression)
  return trace:lookup({ from = values, by = "id", value = "value" }) .. "(track)"
end)

--- A column of `track_rows`, under its own name.
---@param trace warplog.Trace
---@param name string
---@return string
function tracks.named(trace, name)
  return ("%s AS %s"):format(tracks.column(trace, name), name)
end

--- SQL for the row's lane: one track that stands for all those of its process and thread.
---@param trace warplog.Trace
---@return string
function tracks.lane(trace)
  return tracks.column(trace, "min(id) OVER (PARTITION BY process, thread)")
end

--- SQL for the row's queue: one track that stands for all those of its process, device and stream.
---@param trace warplog.Trace
---@return string
function tracks.queue(trace)
  return tracks.column(trace, "min(id) OVER (PARTITION BY process, device, stream)")
end

--- The key that ties a call to its work, since correlation ids join within one process only.
---@param trace warplog.Trace
---@return string[]
function tracks.launch(trace)
  return { tracks.named(trace, "process"), "correlation" }
end

--- Whether any track meets a condition.
---@param trace warplog.Trace
---@param condition string
---@return boolean
function tracks.any(trace, condition)
  return trace:value("SELECT 1 FROM track_rows WHERE " .. condition) ~= nil
end

return tracks
