local statistics = require("warplog.statistics")

---@type warplog.Report
return {
  summary = "Time on the GPU of each kernel",
  description = "A graph that was traced as a whole hides its kernels; the graph report has it.",
  headline = { columns = { "count", "total", "share", "median" }, rows = 3, order = 40 },
  chart = { kind = "bar", x = "name", y = "total" },
  columns = statistics.columns("Kernel name"),
  run = function(trace, _, out)
    for row in statistics.rows(trace, { from = "kernel_rows" }) do
      out:row(row)
    end
  end,
}
