-- `warplog export`: Chrome trace JSON. A viewer needs what is on one row to nest, so each domain of
-- a thread gets a row, and so does GPU work that overlaps on its stream. Arguments tell the rest.
local LINES_PER_WRITE = 1000
local MOST_NAMES_KEPT = 100000
local FIRST_EXTRA_ROW = 1 << 30

---@class warplog.Exporter
---@field trace warplog.Trace
---@field json fun(value: any): string
---@field add fun(format: string, ...: any)
---@field name fun(id: integer?): string as JSON
---@field row fun(process: integer, label: string): integer the id of the extra row with that label
---@field tracks table<integer, table>

--- Microseconds, exactly.
---@param ns integer
---@return string
local function time(ns)
  return ("%s%d.%03d"):format(ns < 0 and "-" or "", math.abs(ns) // 1000, math.abs(ns) % 1000)
end

--- What ties a launch to its work.
---@param row table
---@param track table
---@param direction "in"|"out"
---@return string
local function arrow(row, track, direction)
  local id = row.correlation and (track.process << 40) + row.correlation
  return id and (',"bind_id":"0x%x","flow_%s":true'):format(id, direction) or ""
end

local PLACE = '"name":%s,"pid":%d,"tid":%d,"ts":%s'

---@param export warplog.Exporter
local function add_ranges(export)
  local serial = 0
  for row in export.trace:rows("SELECT * FROM range_rows WHERE start_ns NOT NULL") do
    local track = export.tracks[row.track]
    local thread, name = track.thread or 0, export.name(row.name)
    local nests = track.kind == 1 or track.kind == 4
    local group = track.kind == 4 and "stages" or track.domain
    local tid = nests and group and export.row(track.process, ("%s %d"):format(group, thread)) or thread
    track.arguments = track.arguments
      or export.json({ kind = track.kind, thread = track.thread, domain = track.domain }):sub(1, -2)
    local arguments = ('"cat":"warplog_range","args":%s,"run":%s,"depth":%s}'):format(
      track.arguments,
      row.run or "null",
      row.depth or "null"
    )
    local place = PLACE:format(name, track.process, tid, time(row.start_ns))
    if nests then
      export.add(
        row.duration_ns and '{"ph":"X",%s,%s,"dur":%s}' or '{"ph":"B",%s,%s}',
        place,
        arguments,
        time(row.duration_ns or 0)
      )
    else
      serial = serial + 1
      export.add('{"ph":"b",%s,"id2":{"local":"%d"},%s}', place, serial, arguments)
      if row.duration_ns then
        place = PLACE:format(name, track.process, tid, time(row.start_ns + row.duration_ns))
        export.add('{"ph":"e",%s,"id2":{"local":"%d"},"cat":"warplog_range"}', place, serial)
      end
    end
  end
end

local CALLS = [[
SELECT c.*, text GLOB '*Launch*' OR text GLOB '*Memcpy*' OR text GLOB '*Memset*' AS launches
FROM call_rows c LEFT JOIN names n ON n.id = c.name WHERE start_ns + duration_ns NOT NULL]]

---@param export warplog.Exporter
local function add_calls(export)
  for row in export.trace:rows(CALLS) do
    local track = export.tracks[row.track]
    export.add(
      '{"ph":"X","cat":"cuda_runtime",%s,"dur":%s,"args":{"correlation":%s}%s}',
      PLACE:format(export.name(row.name), track.process, track.thread or 0, time(row.start_ns)),
      time(row.duration_ns),
      row.correlation or "null",
      row.launches == 1 and arrow(row, track, "out") or ""
    )
  end
end

local WORK = [[
SELECT track, start_ns, duration_ns, name, correlation, graph, %s AS node, %d AS kind, %s AS detail,
  CAST(%s AS INTEGER) AS pageable
FROM %s WHERE start_ns + duration_ns NOT NULL]]
local WORK_COLUMNS = { "track", "duration_ns", "name", "correlation", "graph", "node", "detail", "pageable" }
local WORK_EVENT = '{"ph":"X","cat":"%s",%s,"dur":%s%s,"args":{"device":%s,"stream":%s,"correlation":%s,'
  .. '"graph id":%d,"graph node id":%d,%s}'
local CATEGORIES = { "warplog_graph", "kernel", "gpu_memcpy" }

local SHAPE = [[
SELECT substr(json_object('grid', json_array(grid_x, grid_y, grid_z), 'block', json_array(block_x, block_y, block_z),
  'registers per thread', registers, 'shared memory', shared_bytes), 2) FROM shape_rows WHERE id = ?]]

---@param export warplog.Exporter
local function add_gpu_work(export)
  local trace = export.trace
  local all = table.concat({
    WORK:format("NULL", 1, "source", "NULL", "graph_rows"),
    WORK:format("node", 2, "shape", "NULL", "kernel_rows"),
    WORK:format("node", 3, "bytes", "pageable", "copy_rows"),
  }, " UNION ALL ")
  local shapes, row_ends = {}, {}
  local in_order = trace:sort({ from = all, by = { "start_ns", "kind" }, keep = WORK_COLUMNS })
  for row in trace:rows("SELECT * FROM " .. in_order) do
    local track = export.tracks[row.track]
    local stream = ("GPU %s stream %s"):format(track.device or "?", track.stream or "?")
    local tid, level = export.row(track.process, stream), 1
    while (row_ends[tid] or math.mininteger) > row.start_ns do
      level = level + 1
      tid = export.row(track.process, ("%s (%d)"):format(stream, level))
    end
    row_ends[tid] = row.start_ns + row.duration_ns
    local name, own =
      export.name(row.name), ('"bytes":%s,"pageable":%s}'):format(row.detail or "null", row.pageable or "null")
    if row.kind == 1 then
      own = ('"kind":%d,"name":%s}'):format(row.detail, row.name and name or "null")
      name = row.name and name or '"graph"'
    elseif row.kind == 2 then
      shapes[row.detail or 0] = shapes[row.detail or 0] or trace:value(SHAPE, { row.detail }) or '"grid":null}'
      own = shapes[row.detail or 0]
    end
    export.add(
      WORK_EVENT,
      CATEGORIES[row.kind],
      PLACE:format(name, track.process, tid, time(row.start_ns)),
      time(row.duration_ns),
      arrow(row, track, "in"),
      track.device or "null",
      track.stream or "null",
      row.correlation or "null",
      row.graph or 0,
      row.node or 0,
      own
    )
  end
end

---@param export warplog.Exporter
---@param points integer
local function add_marks_and_counters(export, points)
  local function add_counter(name, process, start_ns, values)
    local place = PLACE:format(export.json(name), process or 0, 0, time(start_ns))
    export.add('{"ph":"C",%s,"args":%s}', place, export.json(values))
  end
  for row in export.trace:rows("SELECT * FROM mark_rows WHERE start_ns NOT NULL") do
    local track = export.tracks[row.track]
    export.add(
      '{"ph":"i","s":"t",%s}',
      PLACE:format(export.name(row.name), track.process, track.thread or 0, time(row.start_ns))
    )
  end
  for row in export.trace:rows("SELECT * FROM counters WHERE start_ns + value NOT NULL") do
    local name = (row.name or "") .. (row.device and " of GPU " .. row.device or "")
    add_counter(name, row.process, row.start_ns, { value = row.value })
  end
  local last = {}
  export.trace:report("memory", { points = points }, function(row)
    local is_same = row.series == last.series and row.live_bytes == last.live_bytes
    is_same, last = is_same and row.reserved_bytes == last.reserved_bytes, row
    if row.time and not is_same then
      add_counter(
        row.series,
        row.process,
        row.time,
        { ["live bytes"] = row.live_bytes, ["reserved bytes"] = row.reserved_bytes }
      )
    end
  end)
end

local TRACKS = [[
SELECT t.id, kind, coalesce(process, 0) AS process, thread, device, stream, text AS domain
FROM main.track_rows t LEFT JOIN names n ON n.id = t.domain]]
local LABELS = [[
SELECT 'process_name' AS what, process, 0 AS thread,
  coalesce(name, 'process') || coalesce(' (rank ' || rank || ')', '') AS name
FROM processes UNION ALL SELECT 'thread_name', process, thread, name FROM threads]]
local LABEL = '{"ph":"M","name":"%s","pid":%d,"tid":%d,"args":{"name":%s}}'

---@param trace warplog.Trace
---@param json fun(value: any): string
---@param out warplog.Output
---@return warplog.Exporter
---@return function flush
local function begin(trace, json, out)
  local lines, separator, names, name_count, rows, row_count = {}, "", {}, 0, {}, 0
  local function flush()
    out:row({ text = lines[1] and separator .. table.concat(lines, ",\n") })
    lines, separator = {}, lines[1] and ",\n" or separator
  end
  local export = { trace = trace, json = json, tracks = {} }
  function export.add(format, ...)
    lines[#lines + 1] = format:format(...)
    if #lines == LINES_PER_WRITE then
      flush()
    end
  end
  function export.name(id)
    if not names[id or 0] then
      names, name_count = name_count < MOST_NAMES_KEPT and names or {}, name_count % MOST_NAMES_KEPT + 1
      names[id or 0] = json(trace:value("SELECT text FROM names WHERE id = ?", { id }) or "")
    end
    return names[id or 0]
  end
  function export.row(process, label)
    local key = process .. " " .. label
    if not rows[key] then
      rows[key], row_count = FIRST_EXTRA_ROW + row_count, row_count + 1
      export.add(LABEL, "thread_name", process, rows[key], json(label))
    end
    return rows[key]
  end
  for track in trace:rows(TRACKS) do
    export.tracks[track.id] = track
  end
  return export, flush
end

---@param host table
---@return warplog.Report
return function(host)
  return {
    params = { { name = "points", type = "integer", default = 10000, help = "The most points of a memory counter" } },
    columns = { { name = "text" } },
    run = function(trace, args, out)
      out:row({ text = '{"displayTimeUnit":"ns","traceEvents":[\n' })
      local export, flush = begin(trace, host.json, out)
      for row in trace:rows(LABELS) do
        export.add(LABEL, row.what, row.process, row.thread, host.json(row.name))
      end
      add_ranges(export)
      add_calls(export)
      add_gpu_work(export)
      add_marks_and_counters(export, args.points)
      flush()
      out:row({ text = "\n]}\n" })
    end,
  }
end
