local gaps = require("warplog.gaps")
local host_ranges = require("warplog.host_ranges")
local names = require("warplog.names")
local statistics = require("warplog.statistics")
local work = require("warplog.work")

local ROWS = [[
SELECT device, cause, %s AS range, c.text AS call, count, total, mean, max, stddev,
  1.0 * total / sum(total) OVER (PARTITION BY device) AS share
FROM %s f LEFT JOIN names r ON r.id = f.name LEFT JOIN names c ON c.id = f.call
ORDER BY total DESC, 1, 2, 3, 4]]

--- Time for which the host is to blame goes to the ranges that it passed through. Other time goes
--- to the range that launched the work.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@param pieces string
---@return string
local function with_ranges(trace, folded, pieces)
  local own = { "device", "position", "cause", "call" }
  local is_hosts = gaps.sql("cause <= $ALLOCATION")
  local passed = host_ranges.during(trace, folded, { from = pieces, where = is_hosts, by = "lane", keep = own })
  local launched = host_ranges.around(trace, folded, {
    from = pieces,
    where = ("NOT (%s)"):format(is_hosts),
    by = "lane",
    start = "call_ns",
    keep = { "duration_ns", table.unpack(own) },
  })
  local all = trace:gather(
    { from = passed, keep = { "name", "duration_ns", table.unpack(own) } },
    { from = launched, keep = { "range_name", "duration_ns", table.unpack(own) } }
  )
  trace:drop(passed, launched)
  return all
end

---@type warplog.Report
return {
  summary = "Why each GPU was idle, and the range that the host was in",
  description = "A gap is judged by the work that ended it, and may be shared between causes. The rows of a device "
    .. "add up to its idle time in the gpu report.",
  params = {
    { name = "causes_only", type = "boolean", default = false, help = "One row per device and cause" },
    gaps.param,
    names.param,
  },
  headline = {
    columns = { "count", "total", "share" },
    rows = 3,
    order = 15,
    args = { causes_only = true },
    when = work.exists,
  },
  chart = { kind = "bar", x = "cause", y = "total", series = "device" },
  columns = {
    { name = "device", type = "integer", key = true, help = "GPU number" },
    { name = "cause", type = "text", key = true, help = "Why it ran nothing" },
    { name = "range", type = "text", key = true, help = "The innermost range of the launching thread" },
    { name = "call", type = "text", key = true, help = "The call that drained the queue, allocated or launched" },
    statistics.count("count", "Gaps with a part in this row"),
    statistics.total("total", "Idle time"),
    { name = "share", type = "ratio", help = "Part of the device's idle time" },
    statistics.sampled("mean", "Mean part of a gap", "count"),
    { name = "max", type = "duration", help = "Longest part of a gap" },
    statistics.stddev,
  },
  run = function(trace, args, out)
    local pieces = gaps.pieces(trace, args.latency)
    local folded = names.folding(trace, { exact_names = args.exact_names or args.causes_only })
    local of_gaps = trace:statistics({
      from = args.causes_only and pieces or with_ranges(trace, folded, pieces),
      by = args.causes_only and { "device", "position", "cause", "NULL AS name", "NULL AS call" }
        or { "device", "position", "cause", "name", "call" },
      sum = "duration_ns",
    })
    local figures =
      trace:statistics({ from = of_gaps, by = { "device", "cause", "name", "call" }, value = "duration_ns" })
    for row in trace:rows(ROWS:format(folded.text("r.text"), figures)) do
      row.cause = gaps.causes[row.cause]
      out:row(row)
    end
  end,
}
