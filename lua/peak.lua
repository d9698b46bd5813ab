local arenas = require("warplog.arenas")
local owners = require("warplog.owners")
local runs = require("warplog.runs")
local units = require("warplog.units")

local RUN_AT = [[
SELECT pipeline, position FROM %s
WHERE process IS :process AND start_ns <= :start_ns AND (duration_ns IS NULL OR start_ns + duration_ns >= :start_ns)
ORDER BY start_ns DESC, run LIMIT 1]]

--- The event's track, or any of its process and thread.
local AS_POINT = "SELECT min(id) AS track, %d AS start_ns FROM main.track_rows WHERE process IS %s AND thread IS %s"

--- Says which stage and run a thread was in.
---@param trace warplog.Trace
---@param args table
---@param event table with `start_ns`, `process` and `thread`
---@return string? stage
---@return string words
local function doing(trace, args, event)
  local point = AS_POINT:format(event.start_ns, event.process or "NULL", event.thread or "NULL")
  local staged = owners.add_stages(trace, args, { from = point })
  local stage = owners.stage(trace, args, trace:value("SELECT stage FROM " .. staged))
  local run = trace:rows(RUN_AT:format(runs.find(trace, args).all_runs), event)()
  local pipeline = run and owners.stage(trace, args, run.pipeline)
  local words = stage and stage ~= pipeline and (", in stage '%s'"):format(stage) or ""
  return stage, run and ("%s, during run %d of '%s'"):format(words, run.position + 1, pipeline) or words
end

--- Where the search for the peak starts: after the runs that are skipped.
---@param trace warplog.Trace
---@param args table
---@return integer?
local function warmed_up(trace, args)
  local sql = "SELECT max(start_ns + duration_ns) FROM %s WHERE skipped"
  return args.skip_runs > 0 and trace:value(sql:format(runs.find(trace, args).all_runs)) or nil
end

--- The moments to look at, one per device, in the order in which replay reaches them.
---@param trace warplog.Trace
---@param args table
---@param chosen warplog.Arena[]
---@param ids integer[]
---@return table[]
local function moments(trace, args, chosen, ids)
  local list, by_device = {}, {}
  for _, arena in ipairs(chosen) do
    local key = arena.device or "host"
    if not by_device[key] then
      by_device[key] = { device = arena.device, ids = {}, order = #list }
      list[#list + 1] = by_device[key]
    end
    table.insert(by_device[key].ids, arena.arena)
  end
  if args.at or #list == 0 then
    return list
  end
  local peaks = trace:levels({ arenas = ids, slices = 1, fragmentation = false, from = warmed_up(trace, args) })
  list = {}
  for peak in trace:rows(("SELECT * FROM %s WHERE arena IS NULL ORDER BY position"):format(peaks)) do
    list[#list + 1] = by_device[peak.device or "host"]
    list[#list].position, list[#list].time = peak.position, peak.peak_ns
  end
  return list
end

--- A row per owner and arena name. What a block lends to an arena inside it is shown as that
--- arena's blocks and its unused rest.
---@param trace warplog.Trace
---@param args table
---@param replay warplog.Replay
---@param ids integer[]
---@param by_id table<integer, warplog.Arena>
---@return table[]
local function holdings(trace, args, replay, ids, by_id)
  local rows, known = {}, {}
  local function add(name, id, bytes, blocks)
    local arena = by_id[id].name
    local key = arena .. "\0" .. name
    if not known[key] and (bytes > 0 or blocks > 0) then
      known[key] = { name = name, arena = arena, order = arena, bytes = 0, blocks = 0 }
      rows[#rows + 1] = known[key]
    end
    local row = known[key] or { bytes = 0, blocks = 0 }
    row.bytes, row.blocks = row.bytes + bytes, row.blocks + blocks
  end
  local live = replay:live({ arenas = ids })
  for name, group in owners.groups(trace, args, live, { "arena" }, { "own_bytes", "is_own" }) do
    add(name, group.arena, group.own_bytes, group.is_own)
  end
  local parents = arenas.parents(trace)
  for _, id in ipairs(ids) do
    local level = replay:level(id)
    if by_id[parents[id]] and level.segments > 0 then
      add(("(unused in %s)"):format(by_id[id].name), id, math.max(level.capacity - level.live_bytes, 0), 0)
    end
  end
  return rows
end

---@type warplog.Report
return {
  summary = "Who holds the memory at its peak, or at any moment",
  description = "Each device has a peak of its own, and its rows add up to it. A byte of an arena that "
    .. "lies inside another counts once.",
  params = {
    { name = "at", type = "time", help = "Look at this moment instead of the peak" },
    owners.by,
    owners.depth,
    arenas.param,
    table.unpack(runs.params),
  },
  chart = { kind = "bar", x = "name", y = "bytes" },
  columns = {
    { name = "name", type = "text", key = true, help = "The owner: a tag, a stage or call frames" },
    { name = "bytes", type = "bytes", better = "lower", help = "Live bytes that it holds" },
    { name = "share", type = "ratio", help = "Its part of the device's live bytes" },
    { name = "blocks", type = "integer", help = "Live blocks that it holds" },
    { name = "arena", type = "text", key = true, help = "The arena of those blocks" },
    arenas.device,
    { name = "time", type = "time", detail = true, help = "The moment" },
    { name = "stage", type = "text", detail = true, help = "What was running at that moment" },
  },
  run = function(trace, args, out)
    local chosen, by_id, ids = arenas.choose(trace, args)
    local all = {}
    local found = moments(trace, args, chosen, ids)
    local replay <close> = trace:replay({ fragmentation = false })
    for _, moment in ipairs(found) do
      local event = args.at and replay:advance(args.at) or replay:seek(moment.position or 0) or {}
      event.start_ns = args.at or event.start_ns or 0
      local present = {}
      for _, id in ipairs(moment.ids) do
        present[#present + 1] = not arenas.is_gone(replay:level(id), args.at or moment.time) and id or nil
      end
      local rows, total = holdings(trace, args, replay, present, by_id), 0
      for _, row in ipairs(rows) do
        total = total + row.bytes
      end
      local stage, words = doing(trace, args, event)
      for _, row in ipairs(rows) do
        row.share = total > 0 and row.bytes / total or nil
        row.device, row.time, row.stage = moment.device, event.start_ns, stage
        row.total, row.place = total, -moment.order
        all[#all + 1] = row
      end
      local text = args.at and "Live on %s: %s at %s%s." or "Peak on %s: %s at %s%s."
      local size, time = units.format(total, "bytes"), units.format(event.start_ns, "time")
      out:note(text:format(arenas.place(moment.device), size, time, words))
    end
    owners.sort(all, "total", "place", "bytes")
    for _, row in ipairs(all) do
      out:row(row)
    end
    for _, arena in ipairs(chosen) do
      arenas.warn(arena, out)
    end
  end,
}
