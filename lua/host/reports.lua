-- Loads reports and calls them. The program hands it the few functions that need C.
local declaration = require("host.declaration")

---@class warplog.Natives
---@field load fun(name: string): function?
---@field list fun(): table<string, true>
---@field collect fun(report: table, limit?: integer|function): warplog.Output, table
---@field suggest fun(typed: string, candidates: string[]): string
---@field json fun(value: any): string
---@field warnings fun(trace: warplog.Trace): string[]

---@param native warplog.Natives
---@return table
return function(native)
  local host = { methods = {}, suggest = native.suggest, json = native.json, warnings = native.warnings }
  local loaded = {}

  ---@return string[]
  local function names()
    local list = {}
    for name in pairs(native.list()) do
      list[#list + 1] = name
    end
    table.sort(list)
    return list
  end

  --- What a report's script returns.
  ---@param name string
  ---@return any
  function host.evaluate(name)
    local chunk = native.load(name)
    if not chunk then
      local guess = native.suggest(name, names())
      guess = guess ~= "" and guess or "; `warplog report --list` lists the reports"
      error(("no report or file is called '%s'%s"):format(name, guess), 0)
    end
    return (chunk())
  end

  ---@param name string a report's name or a script's path
  ---@return table
  function host.load(name)
    loaded[name] = loaded[name] or declaration.check(host.evaluate(name), name)
    return loaded[name]
  end

  --- Every report that loads, and the errors of the scripts that don't. Modules are neither.
  ---@return table[], string[]
  function host.all()
    local reports, errors = {}, {}
    for _, name in ipairs(names()) do
      local ok, given = pcall(host.evaluate, name)
      if ok and type(given) == "table" and given.columns then
        ok, given = pcall(declaration.check, given, name)
        loaded[name] = ok and given or nil
        reports[#reports + 1] = loaded[name]
      end
      errors[#errors + 1] = not ok and tostring(given) or nil
    end
    return reports, errors
  end

  ---@param name string
  ---@param maker? string the module of this folder that makes a report out of `name`
  ---@return table
  function host.make(name, maker)
    return maker and declaration.check(require("host." .. maker)(host, name), maker) or host.load(name)
  end

  ---@param report table
  ---@param given table
  ---@return table
  local function arguments(report, given)
    local args = {}
    for name in pairs(given) do
      if not report.params.named[name] then
        error(("the report %s has no param '%s'"):format(report.name, name), 0)
      end
    end
    for _, param in ipairs(report.params) do
      local value = declaration.argument(param, given[param.name], report.name)
      if value and param.min and value < param.min then
        error(("--%s must be at least %s"):format(param.option, param.min), 0)
      end
      args[param.name] = value
      if value == nil then
        args[param.name] = param.default
      end
    end
    return args
  end

  ---@param columns string[]? all, unless given
  ---@return warplog.Needs
  local function needs_only(columns)
    local listed = {}
    for _, name in ipairs(columns or {}) do
      listed[name] = true
    end
    return function(...)
      for _, name in ipairs({ ... }) do
        if listed[name] then
          return true
        end
      end
      return not columns
    end
  end

  ---@param report table
  ---@param step "run"|"combine"
  ---@param trace warplog.Trace
  ---@param given table
  ---@param out warplog.Output
  ---@param trace_count integer of the whole command
  function host.call(report, step, trace, given, out, trace_count)
    host.trace_count = trace_count
    report[step](trace, arguments(report, given), out, needs_only(nil))
  end

  --- Runs a report that combines traces on this one alone.
  ---@param report table
  ---@param trace warplog.Trace
  ---@param args table
  ---@param out warplog.Output
  local function combine_alone(report, trace, args, out)
    local columns, values = { "trace_number", "trace" }, { "1", "''" }
    for _, column in ipairs(report.parts) do
      columns[#columns + 1], values[#values + 1] = ("[%s]"):format(column.name), ":" .. column.name
    end
    trace:execute(("DROP TABLE IF EXISTS temp.parts; CREATE TEMP TABLE parts(%s)"):format(table.concat(columns, ", ")))
    local insert = ("INSERT INTO parts VALUES (%s)"):format(table.concat(values, ", "))
    local parts = native.collect({ columns = report.parts }, function(row)
      trace:execute(insert, row)
    end)
    report.run(trace, args, parts, needs_only(nil))
    report.combine(trace, args, out)
  end

  ---@param trace warplog.Trace
  ---@param name string
  ---@param args? table
  ---@param limit? integer|fun(row: table)
  ---@param columns? string[]
  ---@return table[], integer, string[]
  function host.methods.report(trace, name, args, limit, columns)
    local report = host.load(name)
    local out, rows = native.collect(report, limit)
    if report.combine then
      combine_alone(report, trace, arguments(report, args or {}), out)
    else
      report.run(trace, arguments(report, args or {}), out, needs_only(columns))
    end
    local count, notes, said = rows.count or 0, {}, {}
    for _, note in ipairs(rows.notes or {}) do
      notes[#notes + 1], said[note] = not said[note] and note or nil, true
    end
    rows.count, rows.notes = nil, nil
    return rows, count, notes
  end

  host.methods.reports = host.all
  return host
end
