-- Who else holds the memory that an arena draws on: its parent's, or its device's.
local arenas = require("warplog.arenas")

local surroundings = {}

local UNSEEN = "what the trace doesn't see, such as other processes"

---@class warplog.Surroundings
---@field by_id table<integer, warplog.Arena> every arena, whatever the filters
---@field parents table<integer, integer>
---@field has_children table<integer, boolean>
---@field sharers table<integer|string, warplog.Arena[]> by device, or for the host by outermost arena
---@field totals table<integer, integer> each device's memory, where it is known

---@param around warplog.Surroundings
---@param id integer
---@return integer
local function outermost(around, id)
  return around.parents[id] and outermost(around, around.parents[id]) or id
end

---@param around warplog.Surroundings
---@param arena warplog.Arena
---@return integer|string
local function group_of(around, arena)
  return arena.device or ("host %d"):format(outermost(around, arena.arena))
end

---@param trace warplog.Trace
---@param parents table<integer, integer>
---@return warplog.Surroundings
function surroundings.load(trace, parents)
  local around = { by_id = {}, parents = parents, has_children = {}, sharers = {}, totals = {} }
  for arena in trace:rows("SELECT * FROM main.arenas ORDER BY arena") do
    local key = group_of(around, arena)
    around.by_id[arena.arena], around.sharers[key] = arena, around.sharers[key] or {}
    table.insert(around.sharers[key], arena)
  end
  for _, parent in pairs(parents) do
    around.has_children[parent] = true
  end
  local sizes = "SELECT device, max(memory_bytes) AS bytes FROM main.devices WHERE device NOT NULL GROUP BY 1"
  for row in trace:rows(sizes) do
    around.totals[row.device] = row.bytes
  end
  return around
end

--- The bytes that each arena keeps from the others, less what it passes on to those inside it. What
--- is free in the arenas around the request's is open to it, and so doesn't count.
---@param around warplog.Surroundings
---@param replay warplog.Replay
---@param request warplog.ArenaEvent
---@return table<integer, integer>
local function holdings(around, replay, request)
  local id, encloses, held = request.arena, {}, {}
  local above = around.parents[id]
  while above do
    encloses[above], above = true, around.parents[above]
  end
  for _, other in ipairs(around.sharers[group_of(around, around.by_id[id])]) do
    local level, parent = replay:level(other.arena), around.parents[other.arena]
    local bytes = math.max(level.live_bytes, not encloses[other.arena] and level.capacity or 0)
    bytes = arenas.is_gone(level, request.start_ns) and 0 or bytes
    held[other.arena] = (held[other.arena] or 0) + bytes
    if parent then
      held[parent] = (held[parent] or 0) - bytes
    end
  end
  return held
end

--- Sets `own_bytes`, `elsewhere_bytes`, `holder` and `outside_free` of a failed request.
---@param around warplog.Surroundings
---@param replay warplog.Replay
---@param request warplog.ArenaEvent
---@param facts table
function surroundings.measure(around, replay, request, facts)
  local arena, held = around.by_id[request.arena], holdings(around, replay, request)
  local others, most = 0, 0
  for _, other in ipairs(around.sharers[group_of(around, arena)]) do
    local bytes = other ~= arena and math.max(held[other.arena], 0) or 0
    others = others + bytes
    if bytes > most then
      local whose = other.process ~= arena.process and (" of process %s"):format(other.process) or ""
      most, facts.holder = bytes, ("arena '%s'%s"):format(other.name, whose)
    end
  end
  facts.own_bytes = math.max(held[arena.arena], 0)
  local total, parent = around.totals[arena.device], around.parents[arena.arena]
  local outer = parent and replay:level(parent) or {}
  -- The device's own word beats the sum of what was traced, and a refusal says that less is free.
  local most_free = request.detail or (facts.is_device_heap and request.bytes)
  if total and most_free then
    local measured = math.max(total - most_free - facts.own_bytes, request.detail and 0 or others)
    facts.holder = measured - others > most and UNSEEN or facts.holder
    others = measured
  end
  facts.outside_free = request.detail
    or (outer.capacity and math.max(outer.capacity - outer.live_bytes, 0))
    or (total and not facts.is_device_heap and math.max(total - others - facts.own_bytes, 0) or nil)
  facts.elsewhere_bytes = facts.holder and others
end

return surroundings
