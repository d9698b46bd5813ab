-- A report in plain SQL.
--
--   warplog report samples/reports/slow.lua image.db --limit 500us
local SLOW = [[
SELECT name, count(*) AS slow, max(duration_ns) AS longest
FROM ranges WHERE duration_ns > :limit
GROUP BY name ORDER BY slow DESC, name]]

---@type warplog.Report
return {
  summary = "Ranges slower than a limit",
  params = {
    { name = "limit", type = "duration", default = "1ms", help = "Shortest range to list" },
  },
  columns = {
    { name = "name", type = "text", key = true, help = "Range name" },
    { name = "slow", type = "integer", better = "lower", additive = true, help = "Times it went over the limit" },
    { name = "longest", type = "duration", help = "The slowest of those" },
  },
  run = function(trace, args, out)
    for row in trace:rows(SLOW, args) do
      out:row(row)
    end
  end,
}
