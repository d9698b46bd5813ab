-- What the reports on arenas have in common.
local cache = require("warplog.cache")
local concat = require("warplog.concat")

local arenas = {}

-- The columns that tell which arena a row is of.
arenas.name = { name = "name", type = "text", key = true, help = "Arena name" }
arenas.device = { name = "device", type = "integer", key = true, detail = true, help = "Null for host memory" }
arenas.process = { name = "process", type = "integer", detail = true, help = "The process that owns the arena" }

--- A report's columns: the arena's name, then its own main ones, then its details.
---@param main warplog.Column[]
---@param details warplog.Column[]
---@return warplog.Column[]
function arenas.columns(main, details)
  local columns = concat({ arenas.name }, main, details, {
    arenas.device,
    arenas.process,
    { name = "layout", type = "text", help = "contiguous, paged or opaque" },
    { name = "complete", type = "boolean", help = "No block or event is known to be missing" },
  })
  for index = #main + 2, #columns do
    columns[index].detail = true
  end
  return columns
end

---@type warplog.Param
arenas.param = { name = "arena", type = "text", help = "Keep to the arenas of this name" }

---@class warplog.Arena
---@field arena integer its id
---@field name string
---@field process integer?
---@field device integer?
---@field layout string?
---@field partial integer?

--- The arenas that the filters and `--arena` choose: in order, by id, and their ids.
---@param trace warplog.Trace
---@param args table
---@return warplog.Arena[]
---@return table<integer, warplog.Arena>
---@return integer[]
function arenas.choose(trace, args)
  local list, by_id, ids = {}, {}, {}
  local sql = "SELECT * FROM arenas WHERE name IS coalesce(?, name) ORDER BY device, process, name"
  for arena in trace:rows(sql, { args.arena }) do
    arena.name = arena.name or "(unnamed)"
    list[#list + 1], ids[#ids + 1], by_id[arena.arena] = arena, arena.arena, arena
  end
  if args.arena and #list == 0 then
    error(("--arena: none is called '%s'; the arena report lists them"):format(args.arena), 0)
  end
  return list, by_id, ids
end

--- The id of the arena that each lies inside, by its own id.
---@type fun(trace: warplog.Trace): table<integer, integer>
arenas.parents = cache(function(trace)
  local found = {}
  for row in trace:rows("SELECT * FROM " .. trace:nesting()) do
    found[row.arena] = row.parent
  end
  return found
end)

--- Whether the arena's process had ended by then, which freed whatever it still held.
---@param level warplog.ArenaLevel
---@param time integer?
---@return boolean
function arenas.is_gone(level, time)
  return level.gone_ns ~= nil and time ~= nil and level.gone_ns <= time
end

--- Where an arena's memory is, for a sentence.
---@param device integer?
---@return string
function arenas.place(device)
  return device and ("device %d"):format(device) or "the host"
end

--- Warns if replay did not see everything.
---@param arena table with `name`, `partial`, and `unreliable_from` where that is known
---@param out warplog.Output
function arenas.warn(arena, out)
  if arena.partial == 1 then
    out:warn(("arena '%s' may hold older blocks, which its figures leave out"):format(arena.name))
  end
  if arena.unreliable_from then
    local text = "arena '%s' lost events, so its figures are unreliable from %.6f s on"
    out:warn(text:format(arena.name, arena.unreliable_from / 1e9))
  end
end

--- Emits an arena's row, with that warning.
---@param row table
---@param out warplog.Output
function arenas.emit(row, out)
  arenas.warn(row, out)
  row.complete = row.partial ~= 1 and not row.unreliable_from
  out:row(row)
end

return arenas
