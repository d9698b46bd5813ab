local statistics = require("warplog.statistics")

---@type warplog.Report
return {
  summary = "Time on the host of each runtime and driver call",
  description = "Names have no version suffix. A call listed twice, once inside itself, counts once.",
  columns = statistics.columns("Call name"),
  run = function(trace, _, out)
    for row in statistics.rows(trace, { from = "call_rows" }) do
      out:row(row)
    end
  end,
}
