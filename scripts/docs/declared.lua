-- What a report declares, as rows: its summary and description, its params, or its columns.
return {
  params = { { name = "of" }, { name = "part", choices = { "about", "params", "columns" } } },
  columns = { { name = "Name" }, { name = "Type" }, { name = "Meaning" } },
  run = function(trace, args, out)
    for _, report in ipairs((trace:reports())) do
      if report.name == args.of and args.part == "about" then
        out:row({ Meaning = ("%s. %s"):format(report.summary, report.description or "") })
      end
      for _, entry in ipairs(report.name == args.of and report[args.part] or {}) do
        out:row({
          Name = entry.option and "--" .. entry.option or entry.name,
          Type = entry.choices and table.concat(entry.choices, ", ") or entry.type .. (entry.key and ", key" or ""),
          Meaning = entry.full_help or entry.help,
        })
      end
    end
  end,
}
