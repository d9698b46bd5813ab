local arenas = require("warplog.arenas")

local CYCLES = [[
SELECT c.*, c.start_ns AS time, c.duration_ns AS duration, a.name, a.device, s.text AS strategy_name,
  c.contiguous_after - c.contiguous_before AS gain,
  1.0 * (c.contiguous_after - c.contiguous_before) / c.bytes_moved AS efficiency,
  n.needed, n.needed_bytes, t.text AS needed_by,
  max(n.needed_ns - c.start_ns - coalesce(c.duration_ns, 0), 0) AS needed_after
FROM cycle_figures c
JOIN arenas a USING (arena)
LEFT JOIN (SELECT * FROM %s GROUP BY arena, cycle) n USING (arena, cycle)
LEFT JOIN names s ON s.id = c.strategy
LEFT JOIN names t ON t.id = n.needed_tag
WHERE a.name IS coalesce(?, a.name)
ORDER BY c.start_ns, c.arena, c.cycle]]

---@type warplog.Report
return {
  summary = "Each defrag cycle: its cost, its gain, and whether it was needed",
  description = "A cycle was needed if, with its moves left out, an allocation before the next cycle "
    .. "would have found no hole. That layout is simulated.",
  params = { arenas.param },
  columns = {
    arenas.name,
    { name = "cycle", type = "integer", key = true, help = "Counts the arena's cycles" },
    { name = "time", type = "time", help = "When it began" },
    { name = "duration", type = "duration", better = "lower", help = "Null if it never ended" },
    { name = "bytes_moved", type = "bytes", better = "lower", help = "Size of the blocks that it moved" },
    { name = "gain", type = "bytes", better = "higher", help = "Contiguous bytes won" },
    { name = "needed", type = "boolean", help = "A later allocation would have failed without it" },
    { name = "needed_bytes", type = "bytes", help = "That allocation's size" },
    { name = "needed_by", type = "text", help = "Its tag" },
    { name = "needed_after", type = "duration", detail = true, help = "From the cycle's end to that allocation" },
    { name = "objects_moved", type = "integer", detail = true, help = "Blocks that it moved" },
    { name = "efficiency", type = "number", detail = true, better = "higher", help = "Gain per byte moved" },
    { name = "fragmentation_before", type = "ratio", detail = true, help = "At its begin" },
    { name = "fragmentation_after", type = "ratio", detail = true, better = "lower", help = "At its end" },
    { name = "strategy", type = "text", detail = true, help = "As the program named it" },
    { name = "succeeded", type = "boolean", detail = true, help = "False too if it never ended" },
    arenas.device,
    arenas.process,
  },
  run = function(trace, args, out)
    arenas.choose(trace, args)
    if not trace:value("SELECT 1 FROM cycle_figures") then
      return
    end
    local judged, needed = 0, 0
    for row in trace:rows(CYCLES:format(trace:cycle_needs()), { args.arena }) do
      judged, needed = judged + (row.needed and 1 or 0), needed + (row.needed or 0)
      row.strategy = row.strategy_name
      out:row(row)
    end
    if judged > 0 then
      out:note(("%d of %d cycles made room that a later allocation needed."):format(needed, judged))
    end
  end,
}
