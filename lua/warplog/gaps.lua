-- Cuts the time in which a GPU ran nothing into pieces, each with its cause (docs/timing.md). A gap
-- is judged by the work that ended it: when that was launched, and what it had to wait for.
local cache = require("warplog.cache")
local calls = require("warplog.calls")
local concat = require("warplog.concat")
local tracks = require("warplog.tracks")
local window = require("warplog.window")
local work = require("warplog.work")

local gaps = {
  LATE = 1,
  AFTER_SYNCHRONIZE = 2,
  AFTER_COPY = 3,
  ALLOCATION = 4,
  STREAM = 5,
  OVERHEAD = 6,
  GRAPH = 7,
  UNKNOWN = 8,
}

gaps.causes = {
  "late launch",
  "late launch after a synchronize",
  "late launch after a blocking copy",
  "allocation call",
  "another stream",
  "launch overhead",
  "inside a graph",
  "unknown",
}

---@type warplog.Param
gaps.param = {
  name = "latency",
  type = "duration",
  default = "30us",
  help = "The longest that launched work takes to start with nothing in its way",
}

--- Replaces each $NAME with that cause, or with the field of `values`.
---@param sql string
---@param values? table
---@return string
function gaps.sql(sql, values)
  return (sql:gsub("%$([%w_]+)", function(name)
    return gaps[name] or (values or {})[name]
  end))
end

--- The work of each `device` in order, with its `position`, the latest `earlier_end_ns`, and the
--- number of `earlier_kernels` and graphs.
---@type fun(trace: warplog.Trace): string
gaps.work = cache(function(trace)
  return trace:sequence({
    from = work.records(trace),
    where = "start_ns + duration_ns NOT NULL",
    by = tracks.named(trace, "device"),
    keep = { "track", "duration_ns", "correlation", "graph", "kind" },
    previous = { "start_ns + duration_ns AS end_ns", tracks.queue(trace) .. " AS queue", "correlation" },
    sum = ("kind <> %d AS kernels"):format(work.COPY),
    max = "start_ns + duration_ns AS end_ns",
  })
end)

--- Synchronizes and blocking copies: lane, start_ns, duration_ns, name, correlation, cause and pageable_bytes.
---@type fun(trace: warplog.Trace): string
gaps.blocking_calls = cache(function(trace)
  local own = { tracks.lane(trace) .. " AS lane", "start_ns", "duration_ns", "name" }
  local by = tracks.launch(trace)
  local copies = trace:join(
    { from = "call_rows", history = true, where = calls.is(trace, "copy"), by = by, keep = own },
    { from = "copy_rows", history = true, where = "pageable", by = by, keep = { "pageable", "bytes" } }
  )
  local blocking = trace:gather({
    from = "call_rows",
    history = true,
    where = calls.is(trace, "synchronize"),
    keep = { gaps.AFTER_SYNCHRONIZE .. " AS cause", "NULL AS pageable_bytes", "correlation", table.unpack(own) },
  }, {
    from = copies,
    where = ("pageable OR %s IS NULL"):format(calls.is(trace, "asynchronous")),
    keep = { tostring(gaps.AFTER_COPY), "bytes", "correlation", "lane", table.unpack(own, 2) },
  })
  trace:drop(copies)
  return blocking
end)

--- For each launch whose stream was told to wait for an event, when the work before that event ended.
---@param trace warplog.Trace
---@return string
local function awaited_ends(trace)
  local queue, records = tracks.queue(trace) .. " AS queue", work.records(trace)
  local waits = trace:gather({
    from = "wait_rows",
    history = true,
    where = "kind = 2 AND event_track NOT NULL",
    keep = { "event_track AS track", "event_correlation", "track AS waiting", "correlation" },
  })
  local any = not trace:value("SELECT 1 FROM " .. waits) and "0" or nil
  local awaited = trace:join(
    { from = waits, by = queue, start = "event_correlation", keep = { "waiting AS track", "correlation" } },
    { from = records, where = any, by = queue, start = "correlation", keep = "start_ns + duration_ns AS awaited_ns" }
  )
  local held = trace:join(
    { from = awaited, by = queue, start = "-correlation AS later", keep = { "track", "awaited_ns" } },
    { from = records, where = any, by = queue, start = "-correlation", keep = "correlation" }
  )
  return trace:statistics({ from = held, by = tracks.launch(trace), max = "awaited_ns" })
end

-- The work that ended last is the one that started last, or else it ran on a stream of its own.
local FOLLOWS_OTHER = "(previous_queue = %s) <> (previous_end_ns = earlier_end_ns) AS follows_other"

--- A row per gap, from `start_ns` to `end_ns`, with what is known of the work that ended it.
---@param trace warplog.Trace
---@return string
local function evidence(trace)
  local launch = { "process", "correlation" }
  local called = work.with_calls(trace, {
    from = gaps.work(trace),
    where = "start_ns > earlier_end_ns",
    keep = {
      "device",
      "position",
      "graph",
      "previous_correlation",
      "earlier_end_ns AS start_ns",
      "start_ns AS end_ns",
      FOLLOWS_OTHER:format(tracks.queue(trace)),
    },
  })
  local carried = {
    "device",
    "position",
    "end_ns",
    "follows_other",
    "previous_correlation",
    "call_name",
    "call_ns",
    "call_duration_ns",
  }
  local is_node = ("graph NOT NULL OR %s IS 1 AS is_node"):format(calls.is(trace, "graph_launch", "call_name"))
  local begun = trace:join(
    { from = called, by = launch, start = "start_ns", keep = { "lane", is_node, table.unpack(carried) } },
    { from = work.records(trace), by = tracks.launch(trace), start = "start_ns", keep = "1 AS has_begun" }
  )
  local waited = trace:join(
    {
      from = begun,
      by = launch,
      keep = { "lane", "start_ns", "is_node AND has_begun AS in_graph", table.unpack(carried) },
    },
    { from = awaited_ends(trace), by = launch, keep = "awaited_ns" }
  )
  local blocked = trace:join(
    { from = waited, by = "lane", start = "start_ns", keep = { "in_graph", "awaited_ns", table.unpack(carried) } },
    {
      from = gaps.blocking_calls(trace),
      by = "lane",
      start = "start_ns",
      keep = {
        "name AS blocker",
        "cause AS blocker_cause",
        "correlation AS blocker_correlation",
        "start_ns + duration_ns AS unblocked_ns",
      },
    }
  )
  trace:drop(called, begun, waited)
  return blocked
end

-- A call that seems to follow its own work by more than the gap shows only that the clocks disagree.
local HAS_CALL = "call_ns - end_ns <= end_ns - start_ns"
-- For the same reason, a call can seem to return just before the work that it waited for has ended.
local IS_DRAINED = "unblocked_ns >= start_ns - iif(previous_correlation <= blocker_correlation, $latency, 0)"

-- Each gap is late up to $late_end, then of the cause $middle up to $known_end, and unknown after that.
local VERDICTS = {
  { "is_drained", IS_DRAINED },
  { "late_end", "iif(" .. HAS_CALL .. " AND in_graph IS NOT 1, min(max(call_ns, start_ns), end_ns), start_ns)" },
  { "returned", "min(max($late_end, coalesce(call_ns + call_duration_ns, end_ns)), end_ns)" },
  { "was_held", "follows_other AND call_ns + call_duration_ns <= start_ns AND end_ns - start_ns <= $latency" },
  { "queued", "iif(awaited_ns >= $late_end OR $was_held, $STREAM, $OVERHEAD)" },
  { "middle", "iif(in_graph, $GRAPH, iif(" .. HAS_CALL .. ", $queued, $UNKNOWN))" },
  { "known_end", "iif($middle = $OVERHEAD AND end_ns - $returned > $latency, $returned, end_ns)" },
}

local PLACE = { "device", "position", "lane", "call_ns" }

---@param from string
---@param where string?
---@param start string
---@param duration string
---@param cause string
---@param call string
---@return table input
local function part(from, where, start, duration, cause, call)
  local keep = { start .. " AS start_ns", duration .. " AS duration_ns", cause .. " AS cause", call .. " AS call" }
  for index, column in ipairs(keep) do
    keep[index] = gaps.sql(column)
  end
  return { from = from, where = where, keep = concat(keep, PLACE) }
end

--- The pieces, which add up to each device's idle time: start_ns, duration_ns, cause, the `call`
--- that is to blame, and the `device`, `position`, `lane` and `call_ns` of the work after the gap.
---@type fun(trace: warplog.Trace, latency: number): string
gaps.pieces = cache(function(trace, latency)
  local known = evidence(trace)
  local terms = { latency = ("%d"):format(math.floor(latency)) }
  for _, verdict in ipairs(VERDICTS) do
    terms[verdict[1]] = ("(%s)"):format(gaps.sql(verdict[2], terms))
  end
  local judged = trace:gather({
    from = known,
    keep = {
      "start_ns",
      "end_ns",
      "call_name",
      terms.late_end .. " AS late_end",
      terms.known_end .. " AS known_end",
      terms.middle .. " AS middle",
      gaps.sql("iif($is_drained, blocker_cause, $LATE) AS late_cause", terms),
      gaps.sql("iif($is_drained, blocker, NULL) AS blocker", terms),
      table.unpack(PLACE),
    },
  })
  local late = trace:split({
    from = judged,
    by = "lane",
    duration = "late_end - start_ns",
    keep = { "late_cause", "blocker", "device", "position", "call_ns" },
  }, calls.by_lane(trace, "allocation", "name AS allocator"))
  local all = trace:gather(
    part(
      late,
      nil,
      "start_ns",
      "duration_ns",
      "iif(allocator, $ALLOCATION, late_cause)",
      "coalesce(allocator, blocker)"
    ),
    part(
      judged,
      "known_end > late_end",
      "late_end",
      "known_end - late_end",
      "middle",
      "iif(middle = $OVERHEAD, call_name, NULL)"
    ),
    part(judged, "end_ns > known_end", "known_end", "end_ns - known_end", "$UNKNOWN", "NULL")
  )
  trace:drop(known, judged, late)
  if not window.starts(trace) then
    return all
  end
  -- The span is already cut to the window.
  local cut = trace:split(
    { from = all, by = "device", keep = { "cause", "call", table.unpack(PLACE, 2) } },
    { from = work.occupancy(trace).span, by = "device", keep = "1 AS is_inside" }
  )
  return trace:gather(part(cut, "is_inside", "start_ns", "duration_ns", "cause", "call"))
end)

return gaps
