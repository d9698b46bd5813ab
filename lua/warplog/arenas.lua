-- What the reports with a row per arena have in common.
local arenas = {}

--- A report's columns: the arena's identity, then its own main ones, then its details.
---@param main warplog.Column[]
---@param details warplog.Column[]
---@return warplog.Column[]
function arenas.columns(main, details)
  local columns = { { name = "name", type = "text", key = true, help = "Arena name" } }
  table.move(main, 1, #main, #columns + 1, columns)
  table.move(details, 1, #details, #columns + 1, columns)
  local identity = {
    { name = "device", type = "integer", key = true, help = "Null for host memory" },
    { name = "process", type = "integer", help = "The process that owns the arena" },
    { name = "layout", type = "text", help = "contiguous, paged or opaque" },
    { name = "complete", type = "boolean", help = "No block or event is known to be missing" },
  }
  table.move(identity, 1, #identity, #columns + 1, columns)
  for index = #main + 2, #columns do
    columns[index].detail = true
  end
  return columns
end

--- Emits an arena's row, with a warning if replay did not see everything.
---@param row table with `name`, `partial` and `unreliable_from`
---@param out warplog.Output
function arenas.emit(row, out)
  if row.partial == 1 then
    out:warn(("arena '%s' may hold older blocks, which its figures leave out"):format(row.name))
  end
  if row.unreliable_from then
    local text = "arena '%s' lost events, so its figures are unreliable from %.6f s on"
    out:warn(text:format(row.name, row.unreliable_from / 1e9))
  end
  row.complete = row.partial ~= 1 and not row.unreliable_from
  out:row(row)
end

return arenas
