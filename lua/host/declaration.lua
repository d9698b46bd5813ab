-- Checks what a report declares, so that a mistake is named before anything runs.
local units = require("warplog.units")

local declaration = {}

---@param words string
---@return table<string, true>
local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end

local TYPES = set("text integer number boolean duration time bytes ratio rate any")
local COMMON_OPTIONS =
  set("help list watch interval format sort reverse top columns wide from to within device process")

-- Each field's Lua type; "any" takes all.
local REPORT = {
  summary = "string",
  description = "string",
  params = "table",
  columns = "table",
  run = "function",
  parts = "table",
  combine = "function",
  headline = "table",
  chart = "table",
  pivot = "table",
}
local PARAM = { name = "string", type = "string", help = "string", default = "any", min = "number", choices = "table" }
local COLUMN = {
  name = "string",
  type = "string",
  help = "string",
  unit = "string",
  typed_by = "string",
  key = "boolean",
  better = "string",
  count = "string",
  spread = "string",
  additive = "boolean",
  detail = "boolean",
  prose = "boolean",
}
local HEADLINE = { columns = "table", rows = "number", order = "number", args = "table", when = "string" }
local CHART = { kind = "string", x = "string", y = "any", series = "string", terminal = "boolean" }
local PIVOT = { section = "string", row = "string", column = "string", value = "string" }

--- Raises an error unless `holds`.
---@param holds any
---@param where string
---@param format string
---@param ... any
local function demand(holds, where, format, ...)
  if not holds then
    error(where .. ": " .. format:format(...), 0)
  end
end

--- A copy of a table that has only known fields, each of its type.
---@param given any
---@param fields table<string, string>
---@param where string
---@return table
function declaration.fields(given, fields, where)
  demand(type(given) == "table", where, "expected a table, not %s", type(given))
  local copy = {}
  for name, value in pairs(given) do
    local wanted = fields[name]
    demand(wanted, where, "unknown field '%s'", tostring(name))
    demand(wanted == "any" or type(value) == wanted, where, "'%s' must be a %s", name, wanted)
    copy[name] = value
  end
  return copy
end

--- Reads a value for a param: as it is, or from text such as "5ms".
---@param param warplog.Param
---@param given any
---@param where string
---@return any
function declaration.argument(param, given, where)
  if type(given) == "string" then
    local value, problem = units.parse(given, param.type)
    demand(value ~= nil, where, "%s: %s", param.name, problem)
    return value
  elseif given ~= nil and param.type ~= "any" then
    local wanted = ({ text = "string", boolean = "boolean" })[param.type] or "number"
    demand(type(given) == wanted, where, "%s must be of type %s", param.name, param.type)
  end
  return given
end

--- Checks a list of columns or params. The result also maps each name to its entry, in `named`.
---@param list table
---@param fields table<string, string>
---@param where string
---@return table
local function entries(list, fields, where)
  local checked = { named = {} }
  local seen = {}
  for index = 1, #list do
    local entry = declaration.fields(list[index], fields, ("%s %d"):format(where, index))
    local name = (entry.name or ""):gsub("%-", fields == PARAM and "_" or "-")
    demand(name:match("^[%a_][%w_]*$"), where, "'%s' is no name of letters, digits and _", name)
    demand(not seen[name:lower()], where, "'%s' is declared twice", name)
    entry.name, entry.type = name, entry.type or "text"
    demand(TYPES[entry.type], where, "'%s' has the unknown type '%s'", name, entry.type)
    seen[name:lower()], checked[index], checked.named[name] = true, entry, entry
  end
  return checked
end

---@param columns table as `entries` gives
---@param names table those that must be columns, where they are set
---@param where string
local function refer(columns, names, where)
  for _, name in pairs(names) do
    demand(columns.named[name], where, "there is no column '%s'", tostring(name))
  end
end

---@param list table
---@param where string
---@param may_have_trace boolean
---@return table
local function check_columns(list, where, may_have_trace)
  local columns = entries(list, COLUMN, where .. ": column")
  demand(#columns > 0, where, "it declares no columns")
  for _, column in ipairs(columns) do
    local name, better = column.name:lower(), column.better
    demand(
      name ~= "trace_number" and (may_have_trace or name ~= "trace"),
      where,
      "the column name '%s' is reserved",
      name
    )
    demand(not better or better == "lower" or better == "higher", where, "'better' is lower or higher")
    refer(columns, { column.count, column.spread, column.typed_by }, where)
  end
  return columns
end

---@param list table
---@param where string
---@return table
local function check_params(list, where)
  local params = entries(list, PARAM, where .. ": param")
  for _, param in ipairs(params) do
    demand(not COMMON_OPTIONS[param.name], where, "every report has the option --%s", param.name)
    local default = param.default
    param.option = param.name:gsub("_", "-")
    param.default = declaration.argument(param, default, where)
    param.full_help = (param.help or "") .. (default and (" (default %s)"):format(default) or "")
  end
  return params
end

---@param report table
---@param where string
local function check_hints(report, where)
  local columns = report.columns
  if report.headline then
    report.headline = declaration.fields(report.headline, HEADLINE, where .. ": headline")
    demand(report.headline.columns, where, "the headline needs columns")
    refer(columns, report.headline.columns, where)
  end
  if report.chart then
    local chart = declaration.fields(report.chart, CHART, where .. ": chart")
    chart.kind, chart.y = chart.kind or "line", type(chart.y) == "table" and chart.y or { chart.y }
    demand(set("line bar scatter")[chart.kind], where, "a chart's kind is line, bar or scatter")
    demand(chart.x and chart.y[1], where, "the chart needs x and y")
    refer(columns, { chart.x, chart.series, table.unpack(chart.y) }, where)
    report.chart = chart
  end
  if report.pivot then
    refer(columns, declaration.fields(report.pivot, PIVOT, where .. ": pivot"), where)
  end
end

--- A checked copy of what a script returned, with its `name` and the `source` that loads it.
---@param given any
---@param where string the script, for errors
---@return table
function declaration.check(given, where)
  demand(type(given) == "table", where, "a report returns a table with columns and run")
  local report = declaration.fields(given, REPORT, where)
  demand(report.run, where, "it has no 'run' function")
  demand(not report.parts == not report.combine, where, "'parts' and 'combine' go together")
  report.name = where:match("[^/]*$"):gsub("%.[Ll][Uu][Aa]$", "")
  report.source, report.declared_params = where, report.params or {}
  report.summary = report.summary or ""
  report.columns = check_columns(report.columns or {}, where, report.parts ~= nil)
  report.parts = report.parts and check_columns(report.parts, where, false)
  report.params = check_params(report.params or {}, where)
  check_hints(report, where)
  return report
end

return declaration
