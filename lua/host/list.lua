-- `warplog report --list`
---@param host table
---@return warplog.Report
return function(host)
  return {
    summary = "The reports, built in and on WARPLOG_REPORT_PATH",
    parts = { { name = "unused" } },
    run = function() end,
    columns = {
      { name = "name", key = true, help = "What to type" },
      { name = "summary", help = "What it answers" },
    },
    combine = function(_, _, out)
      local reports, errors = host.all()
      for _, report in ipairs(reports) do
        out:row(report)
      end
      for _, message in ipairs(errors) do
        out:warn(message)
      end
    end,
  }
end
