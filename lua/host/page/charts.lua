-- The page's charts over time. Each function gives a list of sections. A series has `points`: a
-- time, then a value, and so on.
local graphs = require("warplog.graphs")
local paired = require("warplog.paired")
local tables = require("host.page.tables")
local tracks = require("warplog.tracks")
local units = require("warplog.units")
local window = require("warplog.window")

local charts = {}

local SLICES, MOST_CHARTS, MOST_SERIES, MOST_MARKS = 600, 8, 8, 300

--- Adds a point to the section's series of that name, unless there are too many.
---@param section table
---@param name string
---@param time? number
---@param value? number
local function plot(section, name, time, value)
  name = tables.clip(name, 80)
  local found
  for _, series in ipairs(section.series) do
    found = series.name == name and series or found
  end
  if time and value and (found or #section.series < MOST_SERIES) then
    found = found or { name = name, points = {} }
    section.series[#section.series + 1] = not found.points[1] and found or nil
    table.move({ time, value }, 1, 2, #found.points + 1, found.points)
  end
end

---@param title string
---@param type string
---@param about? string
---@return table
local function lines(title, type, about)
  return { kind = "lines", title = tables.clip(title, 120), type = type, about = about, series = {}, marks = {} }
end

--- SQL for the slice that a row of `from` starts in.
---@param trace warplog.Trace
---@param from string
---@param detail number
---@return string?
local function slice_of(trace, from, detail)
  local extent = trace:statistics({ from = from, min = "start_ns AS first", max = "start_ns AS last" })
  local sql = "SELECT printf('(start_ns - %d) / %d AS slice', first, (last - first) / ? + 1) FROM "
  return trace:value(sql .. extent .. " WHERE first NOT NULL", { math.ceil(SLICES * detail) })
end

local MARKS = [[
SELECT min(start_ns) AS time, action, count(*) AS count, max(bytes) AS bytes FROM marked
WHERE coalesce(name, '(unnamed)') = :name AND device IS :device AND process IS :process
GROUP BY action, (start_ns - :first) / :width]]

---@param trace warplog.Trace
---@param detail number
---@return table[]
function charts.memory(trace, detail)
  local sections, by_series, owners, first, last = {}, {}, {}, math.maxinteger, math.mininteger
  trace:report("memory", { points = math.ceil(SLICES * detail) }, function(row)
    if not by_series[row.series] and #sections < MOST_CHARTS then
      sections[#sections + 1] = lines("memory: " .. row.series, "bytes", "The highest value in each slice of time")
      by_series[row.series], owners[#sections] = sections[#sections], row
    end
    if by_series[row.series] and row.time then
      plot(by_series[row.series], "live", row.time, row.live_bytes)
      plot(by_series[row.series], "reserved", row.time, row.reserved_bytes)
      first, last = math.min(first, row.time), math.max(last, row.time)
    end
  end)
  trace:execute([[
    CREATE TEMP TABLE IF NOT EXISTS marked AS SELECT name, device, process, start_ns, action, bytes FROM arena_events
    WHERE action IN ('fail', 'defrag_begin') AND start_ns NOT NULL]])
  for index, section in ipairs(sections) do
    local owner = owners[index]
    owner.first, owner.width = first, math.max(last - first, 0) // math.ceil(MOST_MARKS * detail) + 1
    for mark in trace:rows(MARKS, owner) do
      local is_failure = mark.action == "fail"
      local text = is_failure and "failed request of " .. units.format(mark.bytes, "bytes") or "defrag cycle"
      text = mark.count > 1 and ("%s (%d in all)"):format(text, mark.count) or text
      section.marks[#section.marks + 1] = { time = mark.time, is_failure = is_failure, text = text }
    end
  end
  return sections
end

---@param trace warplog.Trace
---@param detail number
---@return table[]
function charts.graphs(trace, detail)
  local keep = { "name", "start_ns", "duration_ns" }
  local launches = trace:gather({ from = graphs.launches(trace), where = window.starts(trace), keep = keep })
  local slice = slice_of(trace, launches, detail)
  if not slice then
    return {}
  end
  local section =
    lines("graph replays", "duration", "Device time of a launch; the longest where several share a slice of time")
  section.dots = true
  local longest =
    trace:statistics({ from = launches, by = { "name", slice }, min = "start_ns AS time", max = "duration_ns" })
  local sql = "SELECT * FROM %s ORDER BY sum(duration_ns) OVER (PARTITION BY name) DESC, name, slice"
  for row in trace:rows(sql:format(longest)) do
    plot(section, row.name, row.time, row.duration_ns)
  end
  return { section.series[1] and section }
end

local RATIOS = {
  { "SM active", "sm_active", "sm_elapsed" },
  { "DRAM bandwidth", "dram_moved", "dram_possible" },
  { "active lanes", "active_lanes", "issued_lanes" },
  { "L2 hits", "l2_hits", "l2_lookups" },
}

---@param trace warplog.Trace
---@param detail number
---@return table[]
function charts.hardware(trace, detail)
  local sections, by_device = {}, {}
  local slice = slice_of(trace, "hardware_rows", detail)
  if not slice then
    return sections
  end
  local by = { tracks.named(trace, "device"), "name", slice }
  local sliced = trace:statistics({ from = "hardware_rows", by = by, sum = paired(RATIOS), min = "start_ns AS time" })
  local sql = "SELECT s.*, text FROM %s s LEFT JOIN names n ON n.id = s.name ORDER BY device, text, slice"
  for row in trace:rows(sql:format(sliced)) do
    local device = row.device or "?"
    by_device[device] = by_device[device] or lines("hardware: GPU " .. device, "ratio")
    for index, ratio in ipairs(RATIOS) do
      local part, whole = row["part_" .. index], row["whole_" .. index]
      local share = part and whole and whole > 0 and math.floor(1e4 * part / whole + 0.5) / 1e4 or nil
      plot(by_device[device], ("%s (%s)"):format(ratio[1], row.text), row.time, share)
    end
    if by_device[device].series[1] and sections[#sections] ~= by_device[device] and #sections < MOST_CHARTS then
      sections[#sections + 1] = by_device[device]
    end
  end
  return sections
end

---@param trace warplog.Trace
---@param detail number
---@return table[]
function charts.counters(trace, detail)
  local sections, by_name = {}, {}
  local slice = slice_of(trace, "counter_rows", detail)
  if not slice then
    return sections
  end
  local by = { "name", tracks.named(trace, "device"), tracks.named(trace, "process"), slice }
  local sliced = trace:statistics({ from = "counter_rows", by = by, max = "value", min = "start_ns AS time" })
  local sql = "SELECT s.*, text FROM %s s LEFT JOIN names n ON n.id = s.name ORDER BY s.name, device, process, slice"
  for row in trace:rows(sql:format(sliced)) do
    local name = row.text or ""
    if not by_name[name] and #sections < MOST_CHARTS then
      by_name[name] = lines("counter: " .. name, name:find("(bytes)", 1, true) and "bytes" or "number")
      sections[#sections + 1] = by_name[name]
    end
    if by_name[name] then
      local owner = row.device and "GPU " .. row.device or ("process %s"):format(row.process)
      plot(by_name[name], owner, row.time, row.value)
    end
  end
  return sections
end

return charts
