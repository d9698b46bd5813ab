local arenas = require("warplog.arenas")

local MOST_POINTS = 1000000
local TOTAL = "(all arenas)"

--- Each device's total comes first, and then the arenas with the highest peaks.
local SLICES = [[
SELECT *, peak_ns AS time FROM %s
ORDER BY max(live_bytes) OVER (PARTITION BY device, arena) DESC, device, arena, slice]]

--- A label for each arena's line that no other has.
---@param list warplog.Arena[]
---@return table<integer, string>
local function labels(list)
  local uses, found = {}, {}
  for _, arena in ipairs(list) do
    uses[arena.name] = (uses[arena.name] or 0) + 1
  end
  for _, arena in ipairs(list) do
    local where = ("%s (%s, process %s)"):format(arena.name, arenas.place(arena.device), arena.process)
    found[arena.arena] = uses[arena.name] > 1 and where or arena.name
  end
  return found
end

---@type warplog.Report
return {
  summary = "Live bytes, reserved bytes and fragmentation over time",
  description = "Time is cut into slices, and a row has its slice's highest values, so no peak is "
    .. "hidden. A device with several arenas also has a total, in which a byte counts once.",
  params = {
    { name = "points", type = "integer", default = 100, help = "The most rows for each arena" },
    arenas.param,
  },
  chart = { x = "time", y = { "live_bytes", "reserved_bytes" }, series = "series", terminal = true },
  columns = {
    arenas.name,
    { name = "time", type = "time", help = "When live bytes were highest in the slice" },
    { name = "live_bytes", type = "bytes", better = "lower", help = "Highest in the slice" },
    { name = "lowest_bytes", type = "bytes", help = "Lowest live bytes in the slice" },
    { name = "reserved_bytes", type = "bytes", better = "lower", help = "Highest capacity in the slice" },
    { name = "fragmentation", type = "ratio", better = "lower", help = "Highest in the slice" },
    { name = "slice", type = "integer", key = true, detail = true, help = "Counts from 0" },
    { name = "inside", type = "text", detail = true, help = "The arena that this one is carved from" },
    { name = "series", type = "text", detail = true, help = "The name, with its place where names repeat" },
    arenas.device,
    arenas.process,
  },
  run = function(trace, args, out)
    if args.points < 1 or args.points > MOST_POINTS then
      error(("--points must be from 1 to %d"):format(MOST_POINTS), 0)
    end
    local list, by_id, ids = arenas.choose(trace, args)
    local parents, series, sharing = arenas.parents(trace), labels(list), {}
    for _, arena in ipairs(list) do
      sharing[arena.device or "host"] = (sharing[arena.device or "host"] or 0) + 1
      arenas.warn(arena, out)
    end
    local levels = trace:levels({ arenas = ids, slices = args.points })
    for row in trace:rows(SLICES:format(levels)) do
      local arena, parent = by_id[row.arena], by_id[parents[row.arena]]
      row.name, row.process, row.inside = arena and arena.name or TOTAL, arena and arena.process, parent and parent.name
      row.series = series[row.arena] or ("all arenas on %s"):format(arenas.place(row.device))
      if arena or sharing[row.device or "host"] > 1 then
        out:row(row)
      end
    end
  end,
}
