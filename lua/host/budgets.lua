-- Reads a budget file, and names any mistake in it before a trace is opened.
local declaration = require("host.declaration")

local budgets = {}

local FIELDS = {
  name = "string",
  report = "string",
  args = "table",
  where = "table",
  column = "string",
  max = "any",
  min = "any",
  max_growth = "any",
  max_drop = "any",
  max_rows = "number",
}
local LIMITS = { "max", "min", "max_growth", "max_drop" }
local IS_RELATIVE = { max_growth = true, max_drop = true }

---@param host table
---@param report table
---@param name string
---@param where string
---@return warplog.Column
local function find_column(host, report, name, where)
  local names = {}
  for index, column in ipairs(report.columns) do
    names[index] = column.name
  end
  return report.columns.named[name]
    or error(("%s: %s has no column '%s'%s"):format(where, report.name, name, host.suggest(tostring(name), names)), 0)
end

--- One check for each limit of a budget.
---@param host table
---@param given any
---@param where string
---@param checks table[]
local function read(host, given, where, checks)
  local budget = declaration.fields(given, FIELDS, where)
  local report = host.load(budget.report or error(where .. ": it names no report", 0))
  local conditions = {}
  for name, value in pairs(budget.where or {}) do
    find_column(host, report, name, where)
    conditions[#conditions + 1] = ("%s = %s"):format(name, value)
  end
  table.sort(conditions)
  local subject = report.name .. (conditions[1] and (" (%s)"):format(table.concat(conditions, ", ")) or "")
  local function add(kind, limit, column)
    local label = budget.name or (column and ("%s: %s"):format(subject, column.name) or subject .. ": rows")
    checks[#checks + 1] = {
      label = label,
      report = report,
      args = budget.args,
      where = budget.where or {},
      column = column,
      kind = kind,
      is_relative = IS_RELATIVE[kind],
      limit = limit,
    }
  end

  local first = #checks + 1
  local column = budget.column and find_column(host, report, budget.column, where)
  for _, kind in ipairs(LIMITS) do
    if budget[kind] ~= nil then
      if not column or column.type == "text" or column.type == "boolean" then
        error(("%s: '%s' needs a column of figures"):format(where, kind), 0)
      end
      local type = IS_RELATIVE[kind] and "ratio" or column.type == "any" and "number" or column.type
      add(kind, declaration.argument({ name = kind, type = type }, budget[kind], where), column)
    end
  end
  if budget.max_rows then
    add("max_rows", budget.max_rows)
  end
  if not checks[first] then
    error(where .. ": it sets none of max, min, max_growth, max_drop and max_rows", 0)
  end
end

--- Each check has `label`, `report`, `args`, `where`, `column`, `kind`, `is_relative` and `limit`.
---@param host table
---@param path string
---@return table[]
function budgets.read(host, path)
  local list, checks = host.evaluate(path), {}
  local count = 0
  for _ in pairs(type(list) == "table" and list or {}) do
    count = count + 1
  end
  if count == 0 or count ~= #list then
    error(path .. ": a budget file returns a list of budgets", 0)
  end
  for index, given in ipairs(list) do
    read(host, given, ("%s: budget %d"):format(path, index), checks)
  end
  return checks
end

return budgets
