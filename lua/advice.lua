local gaps = require("warplog.gaps")
local statistics = require("warplog.statistics")
local waiting = require("warplog.findings.waiting")
local wasted = require("warplog.findings.wasted")
local work = require("warplog.work")

--- Takes a candidate's time at stake, a function that words its row, and the time that it is a share
--- of, if that is not the span of the GPUs. The row may have `points` for `waiting.where`.
---@alias warplog.AddFinding fun(stake: number, word: (fun(): table), whole?: number)
---@alias warplog.Finder fun(trace: warplog.Trace, latency: number, add: warplog.AddFinding)

---@type warplog.Finder[]
local OF_GPUS = {
  wasted.pageable_copies,
  waiting.synchronizes,
  waiting.allocations,
  waiting.tiny_kernels,
  wasted.communication,
}

---@type warplog.Report
return {
  summary = "What to try, ranked by the time at stake",
  description = "The time at stake is the most that a change could win. Findings can claim the same time, so they "
    .. "don't add up. A healthy trace gets none.",
  params = {
    { name = "min_share", type = "ratio", default = "1%", min = 0, help = "Leave out findings with a smaller share" },
    gaps.param,
  },
  headline = { columns = { "at_stake", "share" }, rows = 3, order = 5 },
  columns = {
    { name = "finding", type = "text", key = true, help = "What was found" },
    statistics.total("at_stake", "The most time that a change could win"),
    { name = "share", type = "ratio", better = "lower", help = "Of the GPUs' spans, or of the arena's defrag time" },
    statistics.count("count", "Times it happened"),
    { name = "arena", type = "text", key = true, help = "The arena that it concerns" },
    { name = "evidence", type = "text", prose = true, help = "What the trace shows" },
    { name = "suggestion", type = "text", prose = true, help = "What to try" },
  },
  run = function(trace, args, out, needs)
    local rows, span = {}, 0
    local function add(stake, word, whole)
      whole = whole or span
      if stake > 0 and whole > 0 and stake / whole >= args.min_share then
        local row = word()
        row.at_stake, row.share = stake, stake / whole
        if row.points and needs("evidence") then
          row.evidence = row.evidence .. waiting.where(trace, row.points)
        end
        rows[#rows + 1] = row
      end
    end
    if trace:value(work.exists) == 1 then
      span = trace:value("SELECT total(duration_ns) FROM " .. work.occupancy(trace).span)
      for _, find in ipairs(OF_GPUS) do
        find(trace, args.latency, add)
      end
    end
    wasted.defrag_cycles(trace, args.latency, add)
    table.sort(rows, function(left, right)
      if left.at_stake ~= right.at_stake then
        return left.at_stake > right.at_stake
      end
      return left.finding .. (left.arena or "") < right.finding .. (right.arena or "")
    end)
    for _, row in ipairs(rows) do
      out:row(row)
    end
    if #rows == 0 then
      out:note(span > 0 and "No findings." or "No findings. There is no GPU work, so only defrag cycles were judged.")
    end
  end,
}
