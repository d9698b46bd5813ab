local arenas = require("warplog.arenas")

local FIGURES = [[
WITH cycles AS (
  SELECT arena, count(*) AS total, sum(succeeded) AS successful,
    total(bytes_moved) AS bytes, sum(objects_moved) AS objects,
    sum(duration_ns) AS time, avg(duration_ns) AS mean, max(duration_ns) AS longest,
    avg(CASE WHEN succeeded THEN fragmentation_before - fragmentation_after END) AS reduction,
    total(contiguous_after - contiguous_before)
      / total(CASE WHEN contiguous_after - contiguous_before NOT NULL THEN bytes_moved END)
      AS efficiency,
    1e9 * total(CASE WHEN duration_ns NOT NULL THEN bytes_moved END) / sum(duration_ns) AS rate
  FROM cycle_figures GROUP BY arena
)
SELECT a.name, a.process, a.device, a.layout, a.partial, s.*,
  s.free_bytes - s.releasable_bytes AS stranded_bytes,
  coalesce(c.total, 0) AS total_cycles,
  coalesce(c.successful, 0) AS successful_cycles,
  coalesce(c.total - c.successful, 0) AS failed_cycles,
  CAST(coalesce(c.bytes, 0) AS INTEGER) AS total_bytes_moved,
  coalesce(c.objects, 0) AS objects_relocated,
  CASE WHEN c.total IS NULL THEN 0 ELSE c.time END AS total_time_spent,
  c.mean AS average_cycle_time, c.longest AS longest_cycle_time,
  c.reduction AS average_fragmentation_reduction,
  c.efficiency AS compaction_efficiency, c.rate AS move_rate
FROM free_space_figures s JOIN arenas a USING (arena) LEFT JOIN cycles c USING (arena)
WHERE s.had_segments OR c.total > 0
ORDER BY peak_fragmentation DESC, a.name, a.process, a.device]]

---@type warplog.Report
return {
  summary = "Fragmentation of each arena, and what defragmentation cost and won",
  description = "Fragmentation is 1 - contiguous / free bytes, where contiguous is the sum of each "
    .. "segment's largest free region. It is null for paged and opaque arenas.",
  headline = {
    columns = {
      "peak_fragmentation",
      "current_fragmentation",
      "total_cycles",
      "total_bytes_moved",
    },
    rows = 3,
    order = 65,
  },
  columns = arenas.columns({
    { name = "peak_fragmentation", type = "ratio", better = "lower", help = "Highest observed" },
    { name = "current_fragmentation", type = "ratio", better = "lower", help = "At the end" },
    { name = "total_cycles", type = "integer", better = "lower", help = "Defrag cycles begun" },
    { name = "total_bytes_moved", type = "bytes", better = "lower", help = "Over all cycles" },
    { name = "total_time_spent", type = "duration", better = "lower", help = "In ended cycles" },
    {
      name = "compaction_efficiency",
      type = "number",
      better = "higher",
      help = "Contiguous bytes won per byte moved",
    },
    {
      name = "average_fragmentation_reduction",
      type = "ratio",
      better = "higher",
      help = "Mean fall in fragmentation over successful cycles",
    },
    { name = "largest_free", type = "bytes", better = "higher", help = "Largest hole at the end" },
    { name = "stranded_bytes", type = "bytes", better = "lower", help = "Free in segments in use" },
    { name = "releasable_bytes", type = "bytes", help = "Free in wholly empty segments" },
  }, {
    { name = "successful_cycles", type = "integer", help = "Cycles that ended in success" },
    { name = "failed_cycles", type = "integer", better = "lower", help = "Failed or never ended" },
    { name = "objects_relocated", type = "integer", better = "lower", help = "Blocks moved" },
    { name = "average_cycle_time", type = "duration", better = "lower", help = "Of ended cycles" },
    { name = "longest_cycle_time", type = "duration", better = "lower", help = "Longest pause" },
    { name = "move_rate", type = "rate", unit = "B", better = "higher", help = "While in a cycle" },
    { name = "free_bytes", type = "bytes", help = "Free in all segments at the end" },
  }),
  run = function(trace, _, out)
    for row in trace:rows(FIGURES) do
      arenas.emit(row, out)
    end
  end,
}
