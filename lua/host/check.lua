-- `warplog check`: makes a report that measures a file of budgets.
local budgets = require("host.budgets")
local concat = require("warplog.concat")
local rows = require("warplog.rows")
local soundness = require("host.soundness")
local units = require("warplog.units")
local workload = require("host.workload")

---@type warplog.Column[]
local COLUMNS = {
  { name = "status", help = "pass or FAIL" },
  { name = "budget", key = true, help = "What is limited" },
  { name = "name", key = true, help = "The row that was measured" },
  { name = "value", type = "any", typed_by = "type", help = "The measured figure" },
  { name = "rule", key = true, help = "The limit as it was set" },
  { name = "limit", type = "any", typed_by = "type", help = "The limit as a figure" },
  { name = "baseline", type = "any", typed_by = "type", help = "Scaled to the same number of runs, if a total" },
  { name = "reason", prose = true, help = "Why it failed" },
  { name = "type", detail = true, help = "The figure's type, then any unit" },
}

---@param trace warplog.Trace
---@param check table
---@param emit fun(label: string, value: any, type: string, row: table)
local function measure(trace, check, emit)
  local count, label_of = 0, rows.labeller(check.report)
  trace:report(check.report.source, check.args, function(row)
    for name, wanted in pairs(check.where) do
      if row[name] ~= wanted then
        return
      end
    end
    count = count + 1
    if check.column then
      emit(label_of(row), tonumber(row[check.column.name]), rows.type(check.column, row), row)
    end
  end)
  if not check.column then
    emit("", count, "integer", {})
  end
end

--- Fills in `limit`, and returns why the row fails, if it does.
---@param check table
---@param row table
---@return string?
local function find_breach(check, row)
  local function show(figure)
    return units.format(figure, row.type:match("^(%S+) ?(.*)"))
  end
  local is_upper = check.kind ~= "min" and check.kind ~= "max_drop"
  row.limit = check.limit
  if check.is_relative then
    row.limit = row.baseline and row.baseline + (is_upper and 1 or -1) * check.limit * math.abs(row.baseline)
  end
  if row.value == nil then
    return "The figure was not measured."
  elseif row.limit == nil then
    return "The baseline has no such figure."
  elseif (is_upper and row.value > row.limit) or (not is_upper and row.value < row.limit) then
    return ("%s is %s %s."):format(show(row.value), is_upper and "above" or "below", show(row.limit))
  end
  return nil
end

local MEASURED = [[
SELECT iif((SELECT max(trace_number) FROM parts) > :baselines + 1, p.trace || ': ', '') || p.text AS name,
  p.amount AS value, p.type, p.pipeline, b.amount AS baseline
FROM parts p LEFT JOIN baseline b USING (position, member, text)
WHERE p.kind = 'figure' AND p.position = :position AND p.trace_number > :baselines
ORDER BY p.trace_number, p.rowid]]

local BASELINE = [[
CREATE TEMP TABLE baseline AS
SELECT position, member, text, avg(amount) AS amount FROM parts WHERE kind = 'figure' AND %s GROUP BY 1, 2, 3]]

---@param check table
---@param baselines integer
---@return boolean?
local function is_scaled(check, baselines)
  return baselines > 0 and check.column and check.column.additive
end

---@param checks table[]
---@param parts warplog.Database
---@param baselines integer
---@param out warplog.Output
local function combine(checks, parts, baselines, out)
  local passed, failed = 0, 0
  local function emit(row, reason)
    row.status, row.reason = reason and "FAIL" or "pass", reason
    passed, failed = passed + (reason and 0 or 1), failed + (reason and 1 or 0)
    out:row(row)
  end
  local is_baseline = "trace_number <= " .. baselines
  emit({ budget = "the trace is complete" }, soundness.losses(parts, "NOT " .. is_baseline, is_baseline))
  if baselines > 0 then
    emit({ budget = "the baseline is complete" }, soundness.losses(parts, is_baseline))
  end
  parts:execute(BASELINE:format(is_baseline))
  for position, check in ipairs(checks) do
    local longest = is_scaled(check, baselines) and workload.unit(parts, is_baseline, nil, position) or nil
    local before, unit_of = passed + failed, workload.units(parts, is_baseline, longest, position)
    local rule = check.kind .. (check.is_relative and " " .. units.format(check.limit, "ratio") or "")
    for row in parts:rows(MEASURED, { position = position, baselines = baselines }) do
      local unit = unit_of(row.pipeline)
      if unit and row.baseline then
        row.baseline = row.baseline * unit.after / unit.before
      end
      row.budget, row.rule = check.label, rule
      emit(row, find_breach(check, row))
    end
    if passed + failed == before then
      emit({ budget = check.label, rule = rule }, "It matches no row.")
    end
  end
  out:note(("%d passed, %d failed."):format(passed, failed))
  if failed > 0 then
    out:fail()
  end
end

---@param host table
---@param path string empty for the command's help
---@return warplog.Report
return function(host, path)
  local checks = path ~= "" and budgets.read(host, path) or {}
  return {
    params = { { name = "_before_count", type = "integer" } },
    parts = concat(soundness.parts, workload.parts, { { name = "type" } }),
    columns = COLUMNS,
    run = function(trace, args, out)
      local baselines = args._before_count
      local member = (baselines > 1 or host.trace_count - baselines > 1) and soundness.member(trace) or ""
      for position, check in ipairs(checks) do
        if check.is_relative and baselines == 0 then
          error(("%s: %s needs --baseline TRACE"):format(path, check.kind), 0)
        end
        local pipeline_of = is_scaled(check, baselines) and workload.pipeline_of(trace, check.report, check.args or {})
        measure(trace, check, function(label, value, type, row)
          out:row({
            kind = "figure",
            position = position,
            member = member,
            text = label,
            amount = value,
            type = type,
            pipeline = pipeline_of and pipeline_of(row) or nil,
          })
        end)
        if pipeline_of then
          workload.gather_runs(trace, check.args or {}, out, position)
        end
      end
      soundness.gather(trace, out)
    end,
    combine = function(gathered, args, out)
      combine(checks, gathered, args._before_count, out)
    end,
  }
end
