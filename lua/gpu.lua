local statistics = require("warplog.statistics")
local work = require("warplog.work")

local total = statistics.total

local PART = "SELECT device, '%s' AS part, duration_ns AS amount FROM %s"

local ROWS = [[
WITH sums AS (
  SELECT device,
    sum(iif(part = 'span', amount, 0)) AS span, sum(iif(part = 'busy', amount, 0)) AS busy,
    sum(iif(part = 'compute', amount, 0)) AS compute, sum(iif(part = 'copy', amount, 0)) AS copy,
    sum(iif(part = 'communication', amount, 0)) AS communication,
    sum(iif(part = 'overlap', amount, 0)) AS overlap, sum(iif(part = 'kernels', amount, 0)) AS kernels
  FROM (%s UNION ALL SELECT device, 'kernels', iif(kind = :kernel, count, 0) FROM %s)
  GROUP BY device
)
SELECT *, span - busy AS idle, 1.0 * busy / span AS utilization, communication - overlap AS exposed_communication
FROM sums ORDER BY device]]

---@type warplog.Report
return {
  summary = "How long each GPU was busy, idle, computing and communicating",
  description = "Times are unions, so work that runs side by side counts once. "
    .. "The idle report says why a GPU was idle.",
  headline = {
    columns = { "span", "busy", "idle", "utilization", "communication" },
    rows = 4,
    order = 10,
    when = work.exists,
  },
  columns = {
    { name = "device", type = "integer", key = true, help = "GPU number" },
    total("span", "From the start of its first work to the end of its last"),
    total("busy", "With any kernel, copy, memset or graph running"),
    total("idle", "The rest of the span"),
    { name = "utilization", type = "ratio", better = "higher", help = "Busy time over the span" },
    total("compute", "With a graph, or a kernel that is not NCCL's, running"),
    total("communication", "With a kernel running whose name starts with nccl"),
    { name = "overlap", type = "duration", better = "higher", additive = true, help = "With both running" },
    total("exposed_communication", "Communication that no compute overlaps", true),
    total("copy", "With a copy or memset running"),
    statistics.count("kernels", "Kernels that ran"),
  },
  run = function(trace, _, out)
    local occupancy = work.occupancy(trace)
    local function union(where)
      return trace:union({ from = occupancy.by_kind, by = "device", where = where })
    end
    local communicates = ("kind = %d AND communicates IS 1"):format(work.KERNEL)
    local communication = union(communicates)
    local compute = union(("kind <> %d AND NOT (%s)"):format(work.COPY, communicates))
    local parts = {}
    for part, intervals in pairs({
      span = occupancy.span,
      busy = occupancy.busy,
      compute = compute,
      communication = communication,
      overlap = trace:intersect({ from = compute, by = "device" }, { from = communication, by = "device" }),
      copy = union("kind = " .. work.COPY),
    }) do
      parts[#parts + 1] = PART:format(part, trace:statistics({ from = intervals, by = "device", sum = "duration_ns" }))
    end
    local sql = ROWS:format(table.concat(parts, " UNION ALL "), occupancy.counts)
    for row in trace:rows(sql, { kernel = work.KERNEL }) do
      out:row(row)
    end
  end,
}
