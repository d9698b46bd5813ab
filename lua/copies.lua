local statistics = require("warplog.statistics")

local SUMS = {
  "iif(duration_ns IS NULL, NULL, bytes) AS bytes",
  "iif(duration_ns IS NULL, NULL, bytes * pageable) AS pageable_bytes",
  "iif(bytes IS NULL, NULL, duration_ns) AS sized_ns",
}

---@type warplog.Report
return {
  summary = "Time, bytes and bandwidth of each kind of copy, and of memsets",
  headline = { columns = { "count", "total", "bytes", "bandwidth" }, rows = 1, order = 45 },
  columns = statistics.columns("Kind of copy", {
    { name = "bytes", type = "bytes", better = "lower", additive = true, help = "Bytes copied or set" },
    { name = "bandwidth", type = "rate", unit = "B", better = "higher", help = "Bytes over the time they took" },
    {
      name = "pageable_bytes",
      type = "bytes",
      better = "lower",
      additive = true,
      detail = true,
      help = "Bytes copied to or from pageable host memory",
    },
  }),
  run = function(trace, _, out)
    for row in statistics.rows(trace, { from = "copy_rows", sum = SUMS }) do
      row.bandwidth = (row.sized_ns or 0) > 0 and row.bytes * 1e9 / row.sized_ns or nil
      out:row(row)
    end
  end,
}
