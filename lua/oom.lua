local arenas = require("warplog.arenas")
local failures = require("warplog.failures")
local growth = require("warplog.growth")
local owners = require("warplog.owners")
local runs = require("warplog.runs")
local surroundings = require("warplog.surroundings")
local verdicts = require("warplog.verdicts")

local IS_FAILURE = "action = 2"
local ANY_FAILURE = "SELECT EXISTS (SELECT 1 FROM arena_rows WHERE " .. IS_FAILURE .. ")"
-- Each search for a stretch visits every live block, so later failures go without once this many were.
local SEARCH_BUDGET = 100000000
local MOST_TAGS = 3

--- Sets `leaked_bytes` and `leaker` from the last of the measurements that shows growth by then.
---@param measurements table[]
---@param request warplog.ArenaEvent
---@param facts table
local function add_growth(measurements, request, facts)
  for _, measured in ipairs(measurements) do
    local found, sample = measured[request.arena], 0
    for index, time in ipairs(found and found.growing[1] and found.samples.times or {}) do
      sample = time <= (request.start_ns or time) and index or sample
    end
    if sample >= growth.FEWEST_RUNS then
      facts.leaked_bytes, facts.leaker = 0, found.growing[1]
      for _, holding in ipairs(found.growing) do
        facts.leaked_bytes = facts.leaked_bytes + holding.levels[sample] - holding.levels[1]
      end
    end
  end
end

--- A leak levels off once the arena is full, and an early failure may have another cause, so growth
--- is measured up to both the first failure and the last.
---@param trace warplog.Trace
---@param args table
---@param list warplog.Arena[]
---@param outcomes warplog.Outcomes
---@return table[]
local function measure_growth(trace, args, list, outcomes)
  local limits, measurements = { next(outcomes.first) and outcomes.first }, {}
  for process, time in pairs(outcomes.last) do
    limits[2] = time > outcomes.first[process] and outcomes.last or limits[2]
  end
  for index, before in ipairs(limits) do
    measurements[index] = growth.measure(trace, args, list, before)
    for _, found in pairs(measurements[index]) do
      found.growing = {}
      for _, holding in pairs(found.owners) do
        found.growing[#found.growing + 1] = (holding.bytes_per_run or 0) > 0 and holding or nil
      end
      owners.sort(found.growing, "bytes_per_run")
    end
  end
  return measurements
end

local STAGES = [[
SELECT start_ns, process, thread, stage FROM %s JOIN main.track_rows ON id = asker WHERE stage NOT NULL]]

---@param event table
---@return string
local function moment_of(event)
  return ("%s %s %s"):format(event.start_ns, event.process, event.thread)
end

--- The stage of each failure, by `moment_of`.
---@param trace warplog.Trace
---@param args table
---@return table<string, integer>
local function find_stages(trace, args)
  local keep, stages = { "track", "track AS asker", "start_ns" }, {}
  local failed = trace:gather({ from = "arena_rows", where = IS_FAILURE, keep = keep })
  for row in trace:rows(STAGES:format(owners.add_stages(trace, args, { from = failed, keep = { "asker" } }))) do
    stages[moment_of(row)] = row.stage
  end
  return stages
end

---@param inquiry table
---@param request warplog.ArenaEvent
---@return table
local function gather_facts(inquiry, request)
  local arena = inquiry.around.by_id[request.arena]
  local facts = inquiry.replay:level(arena.arena)
  local is_opaque = arena.layout == "opaque"
  facts.bytes, facts.is_partial = request.bytes, arena.partial == 1
  facts.is_device_heap = is_opaque and arena.device and not facts.capacity and not inquiry.around.parents[arena.arena]
  facts.shows_blocks = not is_opaque or facts.live_blocks > 0 or facts.is_device_heap
  facts.free_bytes = facts.free_bytes
    or (facts.shows_blocks and facts.capacity and math.max(facts.capacity - facts.live_bytes, 0) or nil)
  facts.hides_a_pool = is_opaque and arena.device and inquiry.is_python[arena.process]
    and not inquiry.around.has_children[arena.arena]
  surroundings.measure(inquiry.around, inquiry.replay, request, facts)
  add_growth(inquiry.growth, request, facts)
  return facts
end

--- Adds the stretch with the fewest blocks in the way to the row of a fragmented request.
---@param inquiry table
---@param request warplog.ArenaEvent
---@param row table
local function add_stretch(inquiry, request, row)
  if inquiry.searched > SEARCH_BUDGET then
    inquiry.out:warn("only the first fragmented requests were searched for a stretch; --from chooses others")
    return
  end
  inquiry.searched = inquiry.searched + row.live_blocks
  local stretch, tags, seen = inquiry.replay:cheapest_stretch(request.arena, request.bytes), {}, {}
  if stretch then
    row.stretch_address, row.stretch_blocks = ("0x%x"):format(stretch.address), stretch.blocks
    row.stretch_bytes, row.fits_elsewhere = stretch.bytes, stretch.fits_elsewhere
    local next_block = inquiry.replay:blocks(request.arena, stretch.address)
    for _ = 1, math.min(stretch.blocks, 100) do
      local tag = owners.tag(inquiry.trace, next_block()) or ""
      tags[#tags + 1] = tag ~= "" and not seen[tag] and #tags < MOST_TAGS and tag or nil
      seen[tag] = true
    end
  end
  row.explanation = row.explanation .. " " .. verdicts.remedy(stretch, tags)
end

--- A request that a pool made of its parent failed for the same reason as the pool's own.
---@param inquiry table
---@param event warplog.ArenaEvent
---@param number integer
---@return table
local function explain(inquiry, event, number)
  local retried = inquiry.outcomes.retried[number]
  local row, asked = gather_facts(inquiry, event), not retried and inquiry.outcomes.asked_for[number]
  if asked then
    while inquiry.outcomes.asked_for[asked.number] do
      asked = inquiry.outcomes.asked_for[asked.number]
    end
    row.verdict, row.leaked_bytes = verdicts.judge(gather_facts(inquiry, asked)), nil
    local pool = inquiry.around.by_id[asked.arena].name
    row.explanation = ("Arena '%s' asked for this to meet a request of its own."):format(pool)
    return row
  end
  row.verdict, row.explanation = verdicts.judge(row, retried and math.max(retried - (event.start_ns or 0), 0))
  if row.verdict == "fragmented" and inquiry.args.stretch then
    add_stretch(inquiry, event, row)
  end
  return row
end

---@type warplog.Report
return {
  summary = "Why each failed request failed",
  description = "The verdict is full, fragmented, leaking, held elsewhere, recovered or blocks not visible.",
  params = {
    { name = "unrecovered", type = "boolean", default = false, help = "Leave out requests whose retry succeeded" },
    { name = "stretch", type = "boolean", default = true, help = "Find the stretch with the fewest blocks in the way" },
    arenas.param,
    table.unpack(runs.params),
  },
  headline = {
    columns = { "verdict", "bytes", "free_bytes", "largest_free", "time" },
    order = 5,
    args = { unrecovered = true, stretch = false },
    when = ANY_FAILURE,
  },
  columns = {
    arenas.name,
    { name = "time", type = "time", help = "When the request failed" },
    { name = "verdict", type = "text", help = "Why it failed" },
    { name = "bytes", type = "bytes", help = "The request" },
    { name = "free_bytes", type = "bytes", help = "Free in the arena" },
    { name = "largest_free", type = "bytes", help = "Its largest hole" },
    { name = "tag", type = "text", help = "Who asked" },
    { name = "stage", type = "text", help = "What was running" },
    { name = "explanation", type = "text", prose = true, help = "The verdict's reasons" },
    { name = "failure", type = "integer", key = true, detail = true, help = "Counts the arena's failures" },
    { name = "live_bytes", type = "bytes", detail = true, help = "Live in the arena" },
    { name = "capacity", type = "bytes", detail = true, help = "Reserved by the arena" },
    { name = "outside_free", type = "bytes", detail = true, help = "Free in its parent or on its device" },
    { name = "elsewhere_bytes", type = "bytes", detail = true, help = "Held there by others" },
    { name = "leaked_bytes", type = "bytes", detail = true, help = "Gained by owners that keep growing" },
    { name = "stretch_address", type = "text", detail = true, help = "Where the fewest blocks are in the way" },
    { name = "stretch_blocks", type = "integer", detail = true, help = "Blocks in the way there" },
    { name = "stretch_bytes", type = "bytes", detail = true, help = "Their size" },
    { name = "fits_elsewhere", type = "boolean", detail = true, help = "Best fit finds other holes for them" },
    arenas.device,
    arenas.process,
  },
  run = function(trace, args, out, needs)
    local list, chosen = arenas.choose(trace, args)
    if trace:value(ANY_FAILURE) == 0 then
      out:note("No request failed.")
      return
    end
    local parents = arenas.parents(trace)
    local outcomes = failures.follow(trace, parents)
    local inquiry = { trace = trace, args = args, out = out, outcomes = outcomes, searched = 0, is_python = {} }
    inquiry.around, inquiry.growth = surroundings.load(trace, parents), measure_growth(trace, args, list, outcomes)
    for row in trace:rows("SELECT process FROM processes WHERE name LIKE 'python%'") do
      inquiry.is_python[row.process] = true
    end
    local replay <close> = trace:replay()
    inquiry.replay = replay
    local stages, number, counts = needs("stage") and find_stages(trace, args) or {}, 0, {}
    for event in function()
      return replay:next("fail")
    end do
      local arena = chosen[event.arena]
      number, counts[event.arena] = number + 1, (counts[event.arena] or 0) + 1
      if arena and event.selected and not (args.unrecovered and outcomes.retried[number]) then
        local row = explain(inquiry, event, number)
        row.name, row.device, row.process, row.failure = arena.name, arena.device, arena.process, counts[event.arena]
        row.time, row.tag = event.start_ns, owners.tag(trace, event)
        row.stage = owners.stage(trace, args, stages[moment_of(event)])
        out:row(row)
      end
    end
  end,
}
