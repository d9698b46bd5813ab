-- The second half of `warplog diff`: pairs the figures of both sides, judges them and sorts them.
local change = require("host.change")
local soundness = require("host.soundness")
local units = require("warplog.units")
local workload = require("host.workload")

local verdicts = {}

---@type warplog.Column[]
verdicts.columns = {
  { name = "report", key = true, help = "The report that the figure is from, or 'overall'" },
  { name = "name", key = true, help = "Its row" },
  { name = "figure", key = true, help = "Its column" },
  { name = "before", type = "any", typed_by = "type", help = "Per unit of work where the amounts differ" },
  { name = "after", type = "any", typed_by = "type", help = "The same" },
  { name = "change", type = "ratio", help = "(after - before) / before" },
  { name = "verdict", help = "worse, better, changed, noise, same, new, vanished, or unknown" },
  { name = "effect", type = "ratio", detail = true, help = "The change as a part of the whole run" },
  { name = "per_unit", type = "boolean", detail = true, help = "Whether it is per unit of work" },
  { name = "type", detail = true, help = "The figure's type, then any unit" },
}

--- Whether a figure is in a list such as that of --figure.
---@param list string?
---@param figure string
---@return boolean
function verdicts.lists(list, figure)
  return list ~= nil and ("," .. list:gsub(" ", "") .. ","):find("," .. figure .. ",", 1, true) ~= nil
end

local PAIRS = [[
WITH sides AS (
  SELECT source, member, text, figure, %s AS is_before, min(position) AS position, max(type) AS type,
    max(better) AS better, max(scaling) AS scaling, min(weight) AS weight, avg(amount) AS amount, avg(error) AS error,
    count(amount) AS traces, avg(1.0 * amount * amount) - avg(amount) * avg(amount) AS scatter
  FROM parts WHERE kind = 'figure' GROUP BY 1, 2, 3, 4, 5
)
SELECT source AS report, iif(member = '', text, member || ': ' || text) AS name, figure, min(position) AS position,
  max(type) AS type, max(better) AS better, max(scaling) AS scaling, min(weight) AS weight,
  max(amount) FILTER (WHERE is_before) AS before, max(amount) FILTER (WHERE NOT is_before) AS after,
  max(error) FILTER (WHERE is_before) AS error_before, max(error) FILTER (WHERE NOT is_before) AS error_after,
  max(traces) FILTER (WHERE is_before) AS traces_before, max(traces) FILTER (WHERE NOT is_before) AS traces_after,
  max(scatter) FILTER (WHERE is_before) AS scatter_before, max(scatter) FILTER (WHERE NOT is_before) AS scatter_after,
  NOT max(is_before) AS is_new, min(is_before) AS is_gone,
  sum(total(abs(amount) * weight) FILTER (WHERE is_before)) OVER (PARTITION BY source, figure) AS whole
FROM sides GROUP BY source, member, text, figure
HAVING count(*) = 2 OR source NOT IN (SELECT source FROM parts WHERE kind = 'cut')]]

local JUDGED = [[
CREATE TEMP TABLE judged(report, name, figure, before, after, change, verdict, effect, per_unit, type, position)]]
local KEEP = [[
INSERT INTO judged VALUES (:report, :name, :figure, :before, :after, :change, :verdict, :effect, :per_unit, :type,
  :position)]]
local IN_ORDER = [[
SELECT * FROM judged
ORDER BY CASE verdict WHEN 'same' THEN 2 WHEN 'noise' THEN 1 ELSE 0 END, effect DESC, report, name, position]]

local IDLE = "SELECT sum(amount) * 1.0 / count(DISTINCT trace_number) FROM parts WHERE kind = 'idle' AND "

--- Throughput and idle time.
---@param parts warplog.Database
---@param is_before string
---@param unit? table
---@return table[]
local function overall(parts, is_before, unit)
  local lead = {}
  if unit and (unit.elapsed_before or 0) > 0 and (unit.elapsed_after or 0) > 0 then
    local before, after = 1e9 * unit.before / unit.elapsed_before, 1e9 * unit.after / unit.elapsed_after
    lead[1] =
      { name = unit.name, figure = "throughput", type = "rate", better = "higher", before = before, after = after }
    change.pool_errors(unit)
    lead[1].error_before, lead[1].error_after = before * unit.error_before, after * unit.error_after
    lead[1].scaling = "none"
  end
  local before, after = parts:value(IDLE .. is_before), parts:value(IDLE .. "NOT " .. is_before)
  if before or after then
    lead[#lead + 1] = { name = "all GPUs", figure = "idle", type = "duration", better = "lower", scaling = "additive" }
    lead[#lead].before, lead[#lead].after = before, after
  end
  return lead
end

--- Divides what grows with the amount of work by that amount, where the sides differ in it.
---@param row table
---@param unit? table
local function normalise(row, unit)
  row.per_unit = unit ~= nil and unit.before ~= unit.after and row.scaling == "additive"
  for _, side in ipairs(row.per_unit and { "before", "after" } or {}) do
    local error_name, amount = "error_" .. side, (unit or {})[side]
    row[side], row[error_name] = row[side] and row[side] / amount, row[error_name] and row[error_name] / amount
  end
end

--- Times are weighed against the whole run, and other figures against the sum of their column.
---@param row table
---@param unit? table
---@return number
local function effect(row, unit)
  local size = math.abs((row.after or 0) - (row.before or 0))
  if row.type == "ratio" then
    return size
  end
  size = size * (row.weight or 1) * (unit and row.per_unit and unit.before or 1)
  local whole = row.type == "duration" and unit and unit.elapsed_before or row.whole or 0
  return whole > 0 and size / whole or math.min(size, 1)
end

---@param row table
---@param limit number
---@return boolean
local function breaches(row, limit)
  if row.verdict == "new" then
    return row.better == "lower" and row.scaling ~= "none" and row.effect > limit
  end
  return (row.verdict == "worse" and math.abs(row.change or math.huge) > limit)
    or (row.after == nil and row.verdict == "unknown")
end

---@param unit? table
---@param out warplog.Output
local function explain_unit(unit, out)
  if unit and unit.before ~= unit.after then
    local text = "The runs did different amounts of work (%.10g and %.10g %ss of '%s'), so totals are per %s."
    out:note(text:format(unit.before, unit.after, unit.word, unit.name, unit.word))
  elseif not unit then
    out:note("The two sides share no run, range or kernel, so their amounts of work can't be compared.")
  end
end

---@param parts warplog.Database
---@param args table
---@param out warplog.Output
function verdicts.combine(parts, args, out)
  local is_before = "trace_number <= " .. args._before_count
  local unit = workload.unit(parts, is_before, args.per)
  local lost_before = soundness.losses(parts, is_before)
  local lost_after = soundness.losses(parts, "NOT " .. is_before, is_before)
  local breached, worst = 0, nil
  local function judge(row, is_gated)
    normalise(row, unit)
    change.judge(row, args.noise)
    row.effect = effect(row, unit)
    local did_less = unit and unit.after < unit.before and not row.scaling
    if row.verdict == "better" and (lost_after or did_less) then
      row.verdict = "unknown"
    end
    if is_gated and args.fail_above and breaches(row, args.fail_above) then
      breached, worst = breached + 1, (not worst or row.effect > worst.effect) and row or worst
    end
  end

  for _, row in ipairs(overall(parts, is_before, unit)) do
    row.report = "overall"
    judge(row, not args.row and (not args.figure or verdicts.lists(args.figure, row.figure)))
    out:row(row)
  end
  parts:execute(JUDGED)
  local compared = 0
  for row in parts:rows(PAIRS:format(is_before)) do
    row.is_new, row.is_gone = row.is_new == 1, row.is_gone == 1
    if row.before or row.after then
      change.pool_errors(row)
      judge(row, true)
      compared = compared + 1
      parts:execute(KEEP, row)
    end
  end
  if args.row and compared == 0 then
    error(("--row: no row's name contains '%s'"):format(args.row), 0)
  end
  for row in parts:rows(IN_ORDER) do
    out:row(row)
  end

  explain_unit(unit, out)
  if lost_before then
    out:warn("BEFORE is incomplete: " .. lost_before)
  end
  if lost_after then
    out:warn("AFTER is incomplete, so nothing counts as a gain: " .. lost_after)
  end
  if args.fail_above and (worst or lost_before or lost_after) then
    local text = "Failed: %d figure%s worse by more than %s, most of all %s of %s."
    local limit = units.format(args.fail_above, "ratio")
    out:note(
      worst and text:format(breached, breached == 1 and " is" or "s are", limit, worst.figure, worst.name)
        or "Failed: a trace is incomplete."
    )
    out:fail()
  end
end

return verdicts
