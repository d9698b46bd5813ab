-- The page's maps of each arena's addresses against time.
local tables = require("host.page.tables")

local MOST_MAPS, SLICES, BANDS = 16, 400, 128

local MAPPED = [[
SELECT arena, coalesce(name, '(unnamed)') || coalesce(' on GPU ' || device, '') AS name
FROM arena_figures JOIN arenas USING (arena)
WHERE layout <> 'opaque' AND peak_bytes_allocated > 0 ORDER BY peak_bytes_allocated DESC, arena LIMIT ?]]

--- A cell is a space where nothing is reserved, else a digit for how much of it is live.
---@param trace warplog.Trace
---@param detail number
---@return table[]
return function(trace, detail)
  local sections, by_arena, ids = {}, {}, {}
  for row in trace:rows(MAPPED, { MOST_MAPS }) do
    ids[#ids + 1] = row.arena
    by_arena[row.arena] = { kind = "map", title = tables.clip("addresses: " .. row.name, 120), slices = {}, bands = {} }
  end
  if not ids[1] then
    return sections
  end
  local slices, bands = math.ceil(SLICES * math.sqrt(detail)), math.ceil(BANDS * math.sqrt(detail))
  local map = trace:address_map({ arenas = ids, slices = slices, bands = bands })
  for cell in trace:rows("SELECT * FROM " .. map) do
    local section = by_arena[cell.arena]
    section.from = math.min(section.from or cell.start_ns, cell.start_ns)
    section.to = math.max(section.to or cell.start_ns, cell.start_ns + cell.duration_ns)
    section.bands[cell.band + 1] = section.bands[cell.band + 1] or ("0x%x"):format(cell.address)
    section.slices[cell.slice + 1] = section.slices[cell.slice + 1] or { cell.start_ns, cell.duration_ns, {} }
    section.slices[cell.slice + 1][3][cell.band + 1] = (cell.live > 0 or cell.reserved > 0)
      and math.min(math.ceil(cell.live * 9), 9)
  end
  for _, id in ipairs(ids) do
    local section, columns, used = by_arena[id], {}, 0
    for band = 1, bands do
      used = section.bands[band] and band or used
    end
    for band = 1, used do
      section.bands[band] = section.bands[band] or ""
    end
    for index = 1, slices do
      local slice = section.slices[index]
      for band = 1, slice and used or 0 do
        slice[3][band] = slice[3][band] or " "
      end
      columns[#columns + 1] = slice and { slice[1], slice[2], table.concat(slice[3], "", 1, used) }
    end
    section.slices = columns
    sections[#sections + 1] = columns[1] and section
  end
  trace:drop(map)
  return sections
end
