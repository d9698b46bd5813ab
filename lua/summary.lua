local runs = require("warplog.runs")
local rows = require("warplog.rows")
local units = require("warplog.units")

local SCREEN_LINES, NOTE_LINES = 30, 2

---@class warplog.Section
---@field report table
---@field first table[] the rows to show
---@field count integer all its rows

local FACTS = [[
SELECT max(iif(key = 'source', value, NULL)) AS source, max(iif(key = 'command', value, NULL)) AS command,
  max(iif(key = 'exit_status', value, NULL)) AS exit_status, max(iif(key = 'end_ns', value, NULL)) AS end_ns,
  (SELECT count(*) FROM processes) AS processes
FROM meta]]

---@param trace warplog.Trace
---@return string
local function describe(trace)
  local facts = trace:rows(FACTS)() or {}
  local parts = {
    facts.source == "recorded" and ("Recorded from %s"):format(facts.command or "a program")
      or ("Imported (%s)"):format(facts.source),
    ("%d process%s"):format(facts.processes, facts.processes == 1 and "" or "es"),
  }
  parts[#parts + 1] = tonumber(facts.end_ns) and units.format(tonumber(facts.end_ns), "duration")
  parts[#parts + 1] = facts.exit_status and ("exit status %s"):format(facts.exit_status)
  return table.concat(parts, ", ") .. "."
end

---@param trace warplog.Trace
---@param report table
---@param args table
---@return warplog.Section? nil where it has no rows
local function read_headline(trace, report, args)
  local headline = report.headline
  if not rows.applies(trace, report, args) then
    return nil
  end
  local given = rows.arguments(report, args, headline.args)
  local first, count = trace:report(report.name, given, args.rows or headline.rows or 3, headline.columns)
  return first[1] and { report = report, first = first, count = count } or nil
end

--- Takes rows from the longest sections, the later ones first, until all fit a screen with their
--- titles. Each keeps a row.
---@param sections warplog.Section[]
local function fit_screen(sections)
  while sections[1] do
    local lines, longest = NOTE_LINES, sections[1].first
    for _, section in ipairs(sections) do
      lines, longest = lines + 1 + #section.first, #section.first >= #longest and section.first or longest
    end
    if lines <= SCREEN_LINES or #longest == 1 then
      return
    end
    table.remove(longest)
  end
end

---@param section warplog.Section
---@param out warplog.Output
local function show(section, out)
  local report, first, count = section.report, section.first, section.count
  local headline = report.headline
  local shown = {}
  for _, name in ipairs(headline.columns) do
    for _, row in ipairs(first) do
      shown[name] = shown[name] or row[name] ~= nil
    end
  end
  local label_of = rows.labeller(report)
  for _, row in ipairs(first) do
    local label = label_of(row)
    for _, name in ipairs(headline.columns) do
      local column = report.columns.named[name]
      if shown[name] then
        out:row({
          report = report.name,
          section = count > #first and ("%s (%d of %d)"):format(report.name, #first, count) or report.name,
          name = label,
          figure = name,
          value = row[name],
          type = rows.type(column, row),
        })
      end
    end
  end
end

---@type warplog.Report
return {
  summary = "The headline of whatever the trace holds",
  description = "Shows the first rows of each report that declares a headline and has any.",
  params = {
    {
      name = "rows",
      type = "integer",
      min = 1,
      help = "The most rows of each report; by default a few, to fit 30 lines",
    },
    table.unpack(runs.params),
  },
  pivot = { section = "section", row = "name", column = "figure", value = "value" },
  columns = {
    { name = "report", type = "text", key = true, help = "The report that has more" },
    { name = "name", type = "text", key = true, help = "Its row" },
    { name = "figure", type = "text", key = true, help = "Its column" },
    { name = "value", type = "any", typed_by = "type", help = "The figure" },
    { name = "type", type = "text", detail = true, help = "The figure's type, then any unit" },
    { name = "section", type = "text", detail = true, help = "The report, with its row count" },
  },
  run = function(trace, args, out)
    local sections = {}
    for _, report in ipairs(rows.headlined((trace:reports()))) do
      sections[#sections + 1] = read_headline(trace, report, args)
    end
    if not args.rows then
      fit_screen(sections)
    end
    for _, section in ipairs(sections) do
      show(section, out)
    end
    out:note(describe(trace) .. (sections[1] and "" or " It holds nothing to report on."))
  end,
}
