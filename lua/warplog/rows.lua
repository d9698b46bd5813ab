-- Speaks of any report's rows, from its declaration.
local text_set = require("warplog.text_set")

local rows = {}

---@param keys warplog.Column[]
---@param row table
---@param is_brief boolean leaves out the texts that a table hides
---@return string
local function label(keys, row, is_brief)
  local parts = {}
  for _, column in ipairs(keys) do
    local value = row[column.name]
    if type(value) == "string" then
      parts[#parts + 1] = not (is_brief and column.detail and parts[1]) and value or nil
    elseif value ~= nil then
      parts[#parts + 1] = ("%s %s"):format(column.name, value)
    end
  end
  return table.concat(parts, " / ")
end

--- A function that names each row of a report by its keys, and no two alike. It also tells whether
--- the keys were enough for that.
---@param report table
---@return fun(row: table): string, boolean
function rows.labeller(report)
  local is_new, repeats, keys = text_set(), {}, {}
  for _, column in ipairs(report.columns) do
    keys[#keys + 1] = column.key and column or nil
  end
  return function(row)
    local text = label(keys, row, true)
    if is_new(text) then
      return text, true
    end
    text = label(keys, row, false)
    if is_new(text) then
      return text, true
    end
    repeats[text] = (repeats[text] or 1) + 1
    return ("%s #%d"):format(text, repeats[text]), false
  end
end

--- A figure's type, as a column named by `typed_by` holds it.
---@param column warplog.Column
---@param row table
---@return string
function rows.type(column, row)
  return row[column.typed_by] or (column.type .. (column.unit and " " .. column.unit or ""))
end

--- The values that a report takes, of those given, over any defaults.
---@param report table
---@param args table
---@param defaults? table
---@return table
function rows.arguments(report, args, defaults)
  local taken = {}
  for _, param in ipairs(report.params) do
    taken[param.name] = args[param.name]
    if args[param.name] == nil and defaults then
      taken[param.name] = defaults[param.name]
    end
  end
  return taken
end

--- The reports with a headline, in the summary's order.
---@param all table[]
---@return table[]
function rows.headlined(all)
  local reports = {}
  for _, report in ipairs(all) do
    reports[#reports + 1] = report.headline and not report.combine and report or nil
  end
  table.sort(reports, function(left, right)
    local first, second = left.headline.order or 100, right.headline.order or 100
    return first < second or (first == second and left.name < right.name)
  end)
  return reports
end

--- Whether a report's headline may have anything to show.
---@param trace warplog.Trace
---@param report table
---@param args table
---@return boolean
function rows.applies(trace, report, args)
  local when = report.headline and report.headline.when
  return not when or (trace:value(when, args) or 0) ~= 0
end

return rows
