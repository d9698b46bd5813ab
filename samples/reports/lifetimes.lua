-- A report that uses the arena replay and an operator, and declares a chart. Tags whose blocks live
-- about as long belong in one arena: mixing brief and lasting blocks is what leaves holes.
--
--   warplog report samples/reports/lifetimes.lua arena.db
--   warplog html arena.db -o arena.html --add samples/reports/lifetimes.lua
local ROWS = [[
SELECT coalesce(text, '(no tag)') AS tag, count AS freed, missing AS live, bytes, median, p99
FROM %s s LEFT JOIN names n ON n.id = s.tag
ORDER BY median DESC, 1]]

---@type warplog.Report
return {
  summary = "How long the blocks of each tag live",
  chart = { kind = "bar", x = "tag", y = "median" },
  columns = {
    { name = "tag", type = "text", key = true, help = "Who allocated them" },
    { name = "freed", type = "integer", additive = true, help = "Blocks that were freed" },
    { name = "live", type = "integer", better = "lower", help = "Blocks that never were" },
    { name = "bytes", type = "bytes", additive = true, help = "Size of all of them" },
    { name = "median", type = "duration", help = "Median time from allocation to free" },
    { name = "p99", type = "duration", help = "99th percentile" },
  },
  run = function(trace, _, out)
    local figures = trace:statistics({ from = trace:blocks(), by = "tag", value = "duration_ns", sum = "bytes" })
    for row in trace:rows(ROWS:format(figures)) do
      out:row(row)
    end
  end,
}
