-- Findings about work that took longer than it had to, or won nothing.
local tracks = require("warplog.tracks")
local units = require("warplog.units")
local waiting = require("warplog.findings.waiting")
local work = require("warplog.work")

local wasted = {}

local PAGEABLE = "%d copies of over 64 KiB moved %s through pageable host memory in %s, at %s."

---@type warplog.Finder
function wasted.pageable_copies(trace, _, add)
  local where = ("pageable AND bytes > %d AND duration_ns > 0"):format(waiting.TINY_COPY_BYTES)
  local totals = trace:statistics({ from = "copy_rows", where = where, sum = { "bytes", "duration_ns" } })
  for row in trace:rows("SELECT * FROM " .. totals) do
    add(row.duration_ns, function()
      local called = work.with_calls(trace, { from = "copy_rows", where = where, keep = "duration_ns AS stake_ns" })
      return {
        finding = "pageable copies",
        points = { from = called, by = "lane", start = "call_ns", keep = "stake_ns" },
        count = row.count,
        evidence = PAGEABLE:format(
          row.count,
          units.format(row.bytes, "bytes"),
          units.format(row.duration_ns, "duration"),
          units.format(row.bytes * 1e9 / row.duration_ns, "rate", "B")
        ),
        suggestion = "Copy through pinned memory (cudaHostAlloc, or pin_memory in PyTorch), which is faster "
          .. "and lets the copy overlap other work.",
      }
    end)
  end
end

local EXPOSED = "NCCL kernels ran for %s, of which %s had no compute beside it. That includes waiting for other ranks."

---@type warplog.Finder
function wasted.communication(trace, _, add)
  local all, exposed = 0, 0
  for _, row in ipairs((trace:report("gpu"))) do
    -- With no compute at all, there is nothing to hide it behind.
    all, exposed = all + row.communication, exposed + (row.compute > 0 and row.exposed_communication or 0)
  end
  add(exposed, function()
    return {
      finding = "communication not overlapped",
      evidence = EXPOSED:format(units.format(all, "duration"), units.format(exposed, "duration")),
      suggestion = "Start collectives earlier on a stream of their own, in pieces that compute can hide; "
        .. "the ranks report shows whether one rank is late.",
    }
  end)
end

local BEGINS_CYCLE = "action = 10"

local CYCLES = [[
SELECT a.name, count(*) AS cycles, total(duration_ns) AS all_ns, sum(in_vain) AS count,
  total(duration_ns * in_vain) AS stake_ns, total(bytes_moved * in_vain) AS bytes
FROM (SELECT *, contiguous_after <= contiguous_before AS in_vain FROM cycle_figures WHERE duration_ns NOT NULL) c
JOIN arenas a USING (arena)
GROUP BY a.name ORDER BY a.name]]

local IN_VAIN = "%d of %d cycles left no more contiguous free memory than they found. They moved %s in %s."

---@type warplog.Finder
function wasted.defrag_cycles(trace, _, add)
  if not tracks.any(trace, "arena IN (SELECT id FROM arena_identity_rows WHERE layout = 0)") then
    return
  end
  -- Replay takes far longer than a look for a cycle.
  local begun = trace:statistics({ from = "arena_rows", where = BEGINS_CYCLE, min = "start_ns" })
  if not trace:value("SELECT 1 FROM " .. begun .. " WHERE count > 0") then
    return
  end
  for row in trace:rows(CYCLES) do
    add(row.stake_ns, function()
      local cost = { units.format(row.bytes, "bytes"), units.format(row.stake_ns, "duration") }
      return {
        finding = "defrag cycles that won nothing",
        arena = row.name,
        count = row.count,
        evidence = IN_VAIN:format(row.count, row.cycles, table.unpack(cost)),
        suggestion = "Start a cycle only when a request fails or fragmentation is high; the cycles report lists each.",
      }
    end, row.all_ns)
  end
end

return wasted
