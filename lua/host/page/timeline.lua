-- The page's overview of ranges and GPU streams. The longest intervals are kept as they are, and the
-- rest become the busy share of each slice of time.
local tables = require("host.page.tables")

local MOST_ITEMS, MOST_LANES, MOST_NAMES, SLICES, DEEPEST = 40000, 40, 2000, 1000, 3

local KEEP = { "track", "start_ns", "duration_ns", "name" }

local LANES = [[
SELECT t.id, t.device NOT NULL AS is_gpu, process,
  CASE WHEN t.device NOT NULL THEN 'GPU ' || t.device || coalesce(' stream ' || stream, '')
    WHEN kind = 3 THEN 'runs'
    ELSE coalesce(h.name || ' ', 'thread ') || coalesce(thread, '')
      || iif(kind IN (1, 2), coalesce(' ' || d.text, ''), '')
  END || iif((SELECT count(*) FROM processes) > 1, ' (' || process || ')', '') AS label
FROM (SELECT * FROM %s ORDER BY total DESC, track LIMIT %d) busiest
JOIN main.track_rows t ON t.id = busiest.track
LEFT JOIN threads h USING (process, thread) LEFT JOIN names d ON d.id = t.domain
ORDER BY process, is_gpu, kind <> 3, t.device, stream, thread, t.id]]

--- A duration that at most `most` intervals are longer than.
---@param whole table the statistics of all
---@param most integer
---@return number
local function threshold(whole, most)
  for _, step in ipairs({ { 1, -1 }, { 0.5, whole.median }, { 0.05, whole.p95 }, { 0.01, whole.p99 } }) do
    if whole.count * step[1] <= most then
      return step[2]
    end
  end
  return math.max(whole.p99, whole.total / most)
end

---@param trace warplog.Trace
---@param all string
---@param section table
---@return table<integer, table> by track
local function add_lanes(trace, all, section)
  local by_track, by_label = {}, {}
  local totals = trace:statistics({ from = all, by = "track", sum = "duration_ns AS total" })
  for row in trace:rows(LANES:format(totals, MOST_LANES)) do
    local label = tables.clip(row.label or "", 60)
    if not by_label[label] then
      by_label[label] = { label = label, items = {}, dense = {} }
      section.lanes[#section.lanes + 1] = by_label[label]
    end
    by_track[row.id] = by_label[label]
  end
  section.lanes_left_out = math.max(trace:value("SELECT count(*) FROM " .. totals) - MOST_LANES, 0)
  return by_track
end

---@param trace warplog.Trace
---@param detail number
---@return table[]
return function(trace, detail)
  local function input(from, where)
    return { from = from, where = "start_ns + duration_ns NOT NULL" .. (where or ""), keep = KEEP }
  end
  local ranges = input("range_rows", " AND coalesce(depth, 0) <= " .. DEEPEST)
  local all = trace:gather(ranges, input("graph_rows"), input("kernel_rows"), input("copy_rows"))
  local figures = trace:statistics({
    from = all,
    value = "duration_ns",
    min = "start_ns AS first",
    max = "start_ns + duration_ns AS last",
  })
  local whole = trace:rows("SELECT * FROM " .. figures)() or {}
  if (whole.count or 0) == 0 then
    return {}
  end
  local limit = math.floor(threshold(whole, math.ceil(MOST_ITEMS * detail)))
  local slice = (whole.last - whole.first) // math.ceil(SLICES * detail) + 1
  local section =
    { kind = "timeline", title = "timeline", from = whole.first, to = whole.last, slice = slice, limit = limit }
  section.lanes, section.names = {}, { "(one of many names)" }
  local lanes = add_lanes(trace, all, section)

  local places = {}
  local sql = "SELECT a.*, text FROM %s a LEFT JOIN names n ON n.id = a.name ORDER BY duration_ns DESC"
  local long = trace:gather({ from = all, where = "duration_ns > " .. limit, keep = KEEP })
  for row in trace:rows(sql:format(long)) do
    local lane, name = lanes[row.track], row.text or "graph"
    if lane and not places[name] and #section.names < MOST_NAMES * detail then
      places[name], section.names[#section.names + 1] = #section.names, tables.clip(name, 160)
    end
    if lane then
      table.move({ row.start_ns - whole.first, row.duration_ns, places[name] or 0 }, 1, 3, #lane.items + 1, lane.items)
    end
  end
  local by = { "track", ("(start_ns - %d) / %d AS slice"):format(whole.first, slice) }
  local short = trace:statistics({ from = all, where = "duration_ns <= " .. limit, by = by, sum = "duration_ns" })
  for row in trace:rows("SELECT * FROM " .. short) do
    local dense = lanes[row.track] and lanes[row.track].dense or {}
    table.move({ row.slice, math.min(math.ceil(100 * row.duration_ns / slice), 100) }, 1, 2, #dense + 1, dense)
  end
  trace:drop(all, short)
  return { section }
end
