-- The second half of `warplog diff`: pairs the figures of both sides, judges them and sorts them.
local cache = require("warplog.cache")
local change = require("host.change")
local pairing = require("host.pairing")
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
    lead[1].error_before = before * change.pooled_error(unit.error_before, unit.scatter_before, unit.traces_before)
    lead[1].error_after = after * change.pooled_error(unit.error_after, unit.scatter_after, unit.traces_after)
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
  if unit and row.per_unit then
    row.before, row.error_before = row.before and row.before / unit.before, (row.error_before or 0) / unit.before
    row.after, row.error_after = row.after and row.after / unit.after, (row.error_after or 0) / unit.after
  end
end

--- Times are weighed against the whole run, and other figures against the sum of their column.
---@param row table
---@param unit? table the row's own
---@param elapsed? number
---@param column_sums fun(): table by report and figure
---@return number
local function effect(row, unit, elapsed, column_sums)
  local size = math.abs((row.after or 0) - (row.before or 0))
  if row.type == "ratio" or size == 0 then
    return size
  end
  size = size * (row.weight or 1) * (unit and row.per_unit and unit.before or 1)
  local whole = row.type == "duration" and elapsed or row.position and column_sums()[row.report][row.figure] or 0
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
---@param compared table<string, warplog.Column[]> as `pairing.each` takes it
---@param skipping table<string, boolean> whether each report heeds --skip-runs
---@param args table
---@param out warplog.Output
function verdicts.combine(parts, compared, skipping, args, out)
  local is_before = "trace_number <= " .. args._before_count
  local unit = workload.unit(parts, is_before, args.per)
  local lost_before = soundness.losses(parts, is_before)
  local lost_after = soundness.losses(parts, "NOT " .. is_before, is_before)
  local unit_of = workload.units(parts, is_before, unit)
  local unit_with_skipped = workload.units_with_skipped(parts, is_before, unit) or unit_of
  -- Most changes are in times, which don't need this second reading.
  local column_sums = cache(function()
    local sums = {}
    pairing.each(parts, is_before, compared, function(row, weight)
      local cost = row.before and math.abs(row.before) * weight or 0
      sums[row.report] = sums[row.report] or {}
      sums[row.report][row.figure] = (sums[row.report][row.figure] or 0) + cost
    end)
    return sums
  end)
  local breached, worst, has_own_units = 0, nil, false
  local function judge(row, is_gated)
    local unit_for = skipping[row.report] and unit_of or unit_with_skipped
    local own = unit_for(not args.per and row.pipeline or nil)
    normalise(row, own)
    has_own_units = has_own_units or (row.scaling == "additive" and own ~= unit_for(nil))
    change.judge(row, args.noise)
    row.effect = effect(row, own, unit and unit.elapsed_before, column_sums)
    local did_less = own and own.after < own.before and not row.scaling
    if row.verdict == "better" and (lost_after or did_less) then
      row.verdict = "unknown"
    end
    if is_gated and args.fail_above and breaches(row, args.fail_above) then
      breached = breached + 1
      local ties = worst and row.effect == worst.effect and row.report == worst.report
      if not worst or row.effect > worst.effect or (ties and row.figure < worst.figure) then
        worst = { report = row.report, name = row.name, figure = row.figure, effect = row.effect }
      end
    end
  end

  for _, row in ipairs(overall(parts, is_before, unit)) do
    row.report = "overall"
    judge(row, not args.row and (not args.figure or verdicts.lists(args.figure, row.figure)))
    out:row(row)
  end
  parts:execute(JUDGED)
  pairing.each(parts, is_before, compared, function(row)
    judge(row, true)
    parts:execute(KEEP, row)
  end)
  if args.row and not parts:value("SELECT 1 FROM judged") then
    error(("--row: no row's name contains '%s'"):format(args.row), 0)
  end
  for row in parts:rows(IN_ORDER) do
    out:row(row)
  end

  explain_unit(unit, out)
  if has_own_units then
    out:note("Another pipeline's totals are per run of that pipeline, and only if its own runs differ in number.")
  end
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
