-- Findings about time for which a GPU waited for the host.
local gaps = require("warplog.gaps")
local host_ranges = require("warplog.host_ranges")
local names = require("warplog.names")
local units = require("warplog.units")
local work = require("warplog.work")

local waiting = {}

--- Fewer than this are one-off events, not a loop.
local REPEATED = 5
--- A copy of this size at most takes less time than its call.
waiting.TINY_COPY_BYTES = 65536
local TINY_KERNEL_NS, TINY_RUN, LONGEST_TINY_GAP_NS = 20000, 10, 200000

---@param ns number?
---@return string
local function duration(ns)
  return units.format(ns, "duration")
end

local DEAREST = "SELECT %s FROM %s LEFT JOIN names ON id = %s ORDER BY stake_ns DESC, text"

--- The words that name the range around the points with the greatest `stake_ns`.
---@param trace warplog.Trace
---@param points table an input by `lane` that keeps `stake_ns`
---@return string
function waiting.where(trace, points)
  local folded = names.folding(trace, {})
  local placed = host_ranges.around(trace, folded, points)
  local totals = trace:statistics({ from = placed, by = "range_name", sum = "stake_ns" })
  trace:drop(placed)
  local name = trace:value(DEAREST:format(folded.text("text"), totals, "range_name"))
  return name and (" The range with most at stake is '%s'."):format(name) or ""
end

local IS_TINY = [[
coalesce(pageable_bytes <= $tiny OR previous_pageable_bytes <= $tiny AND start_ns - previous_end_ns <= $latency,
  0) AS is_tiny]]

-- Had the thread not waited, it would have made each later launch that much sooner.
local STAKE = "min(late_ns, coalesce(waited_ns, late_ns)) AS stake_ns"

--- A row per blocking call that drained a queue, with the late launches up to the thread's next one.
---@param trace warplog.Trace
---@param latency number
---@return string
local function drains(trace, latency)
  local blocking = trace:sequence({
    from = gaps.blocking_calls(trace),
    by = "lane",
    keep = { "duration_ns", "pageable_bytes" },
    previous = { "pageable_bytes", "start_ns + duration_ns AS end_ns" },
  })
  local is_tiny = gaps.sql(IS_TINY, { tiny = waiting.TINY_COPY_BYTES, latency = latency })
  local traced = trace:join(
    {
      from = gaps.pieces(trace, latency),
      where = gaps.sql("cause <= $AFTER_COPY"),
      by = "lane",
      start = "start_ns",
      keep = { "duration_ns", "cause" },
    },
    {
      from = blocking,
      by = "lane",
      start = "start_ns",
      keep = { "start_ns AS blocked_ns", "duration_ns AS waited_ns", is_tiny },
    }
  )
  local of_calls = trace:statistics({
    from = traced,
    by = { "lane", "blocked_ns" },
    sum = "duration_ns AS late_ns",
    max = { "waited_ns", "is_tiny", gaps.sql("cause > $LATE AS drained") },
  })
  trace:drop(blocking, traced)
  local keep = { "lane", "blocked_ns AS start_ns", "is_tiny", "waited_ns", "late_ns", STAKE }
  return trace:gather({ from = of_calls, where = "drained", keep = keep })
end

local DRAINED = "%d %s drained the queue, blocking the host for %s. Launches were then late by %s."

-- By `is_tiny`.
local DRAINS = {
  [0] = {
    finding = "synchronizes that drain the queue",
    calls = "synchronizing calls",
    suggestion = "Drop those whose result the host doesn't need yet, order streams with events, "
      .. "or queue the next work before waiting.",
  },
  [1] = {
    finding = "synchronizes around tiny pageable copies",
    calls = "synchronizes around pageable copies of 64 KiB or less",
    suggestion = "Keep these values on the device, or copy them through pinned memory without waiting "
      .. "(in PyTorch: pin_memory and non_blocking=True, and no .item() in the loop).",
  },
}

---@type warplog.Finder
function waiting.synchronizes(trace, latency, add)
  local all = drains(trace, latency)
  local totals = trace:statistics({ from = all, by = "is_tiny", sum = { "waited_ns", "late_ns", "stake_ns" } })
  for row in trace:rows(("SELECT * FROM %s WHERE count >= ?"):format(totals), { REPEATED }) do
    add(row.stake_ns, function()
      local words, own = DRAINS[row.is_tiny], "is_tiny = " .. row.is_tiny
      return {
        points = { from = all, where = own, by = "lane", keep = "stake_ns" },
        finding = words.finding,
        count = row.count,
        evidence = DRAINED:format(row.count, words.calls, duration(row.waited_ns), duration(row.late_ns)),
        suggestion = words.suggestion,
      }
    end)
  end
end

local ALLOCATED = "The GPU sat idle for %s, in %d gaps between kernels, while the host was in allocation calls, "
  .. "most of it in %s."

---@type warplog.Finder
function waiting.allocations(trace, latency, add)
  local place = { "device", "position" }
  local pieces = trace:join({
    from = gaps.pieces(trace, latency),
    where = gaps.sql("cause = $ALLOCATION"),
    by = place,
    keep = { "lane", "start_ns", "duration_ns AS stake_ns", "call" },
  }, { from = gaps.work(trace), by = place, keep = "earlier_kernels" })
  -- What is allocated before the first kernel is set-up, and a gap counts once however many calls it has.
  local in_loop = "earlier_kernels > 0"
  local of_gaps =
    trace:statistics({ from = pieces, where = in_loop, by = { "device", "earlier_kernels" }, sum = "stake_ns" })
  local row = trace:rows("SELECT count(*) AS count, total(stake_ns) AS stake_ns FROM " .. of_gaps)() or {}
  add(row.count >= REPEATED and row.stake_ns or 0, function()
    local of_calls = trace:statistics({ from = pieces, where = in_loop, by = "call", sum = "stake_ns" })
    local call = trace:value(DEAREST:format("text", of_calls, "call"))
    return {
      points = { from = pieces, where = in_loop, by = "lane", keep = "stake_ns" },
      finding = "allocation inside the hot loop",
      count = row.count,
      evidence = ALLOCATED:format(duration(row.stake_ns), row.count, call),
      suggestion = "Allocate once before the loop, or take the memory from an arena or a pool (cudaMallocAsync).",
    }
  end)
end

local BREAKS = [[
NOT (kind = $kernel AND graph IS NULL AND duration_ns <= $tiny) OR start_ns - earlier_end_ns > $longest AS breaks]]

local TINY = "Kernels of %s or less, in runs of %d or more, ran for %s and left the GPU idle for %s between them."

--- The work in order, numbered by the `chain` of tiny kernels that it is in; `breaks` begins one.
---@param trace warplog.Trace
---@return string
local function chains(trace)
  local breaks = gaps.sql(BREAKS, { kernel = work.KERNEL, tiny = TINY_KERNEL_NS, longest = LONGEST_TINY_GAP_NS })
  local counted = trace:sequence({
    from = gaps.work(trace),
    by = "device",
    start = "position AS place",
    keep = { "duration_ns", breaks },
    sum = breaks,
  })
  local keep = { "device", "place AS position", "duration_ns", "coalesce(earlier_breaks, 0) AS chain" }
  local tiny = trace:gather({ from = counted, where = "breaks IS NOT 1", keep = keep })
  trace:drop(counted)
  return tiny
end

---@type warplog.Finder
function waiting.tiny_kernels(trace, latency, add)
  local tiny, chain, place = chains(trace), { "device", "chain" }, { "device", "position" }
  local all = trace:statistics({ from = tiny, by = chain, sum = "duration_ns AS running_ns" })
  local long =
    trace:gather({ from = all, where = "count >= " .. TINY_RUN, keep = { "running_ns", table.unpack(chain) } })
  local of_tiny = trace:join({
    from = gaps.pieces(trace, latency),
    where = gaps.sql("cause = $LATE OR cause = $OVERHEAD"),
    by = place,
    keep = { "lane", "call_ns AS start_ns", "duration_ns AS stake_ns" },
  }, { from = tiny, by = place, keep = "chain" })
  local pieces = trace:join(
    { from = of_tiny, by = chain, keep = { "lane", "start_ns", "stake_ns" } },
    { from = long, by = chain, keep = "running_ns" }
  )
  trace:drop(tiny, all, of_tiny)
  local in_run = "running_ns NOT NULL"
  local of_runs = trace:statistics({ from = pieces, where = in_run, by = chain, sum = "stake_ns", max = "running_ns" })
  local sql = "SELECT count(*) AS count, total(stake_ns) AS stake_ns, total(running_ns) AS running_ns FROM "
  local row = trace:rows(sql .. of_runs)() or {}
  add(row.stake_ns, function()
    return {
      points = { from = pieces, where = in_run, by = "lane", keep = "stake_ns" },
      finding = "runs of tiny kernels",
      count = row.count,
      evidence = TINY:format(duration(TINY_KERNEL_NS), TINY_RUN, duration(row.running_ns), duration(row.stake_ns)),
      suggestion = "Capture each run in a CUDA graph and replay it, or fuse its kernels.",
    }
  end)
end

return waiting
