-- How much work each of two sets of traces did, and in what time, so that they compare fairly.
local runs = require("warplog.runs")
local work = require("warplog.work")

local workload = {}

local CANDIDATES = 30
local SOURCES = { "ranges", "kernels", "api" }
-- The position of the runs that are counted with the skipped ones.
local EVERY_RUN = 1

--- The parts that `workload.gather` adds, beside `kind` and `text`. A figure has `pipeline`.
---@type warplog.Column[]
workload.parts = {
  { name = "source" },
  { name = "pipeline" },
  { name = "position", type = "integer" },
  { name = "amount", type = "number" },
  { name = "elapsed", type = "number" },
  { name = "error", type = "number" },
}

--- Adds only the units that are runs.
---@param trace warplog.Trace
---@param args table with the values of `runs.params`
---@param out warplog.Output
---@param position? integer keeps them apart from those gathered with other `args`
---@return boolean found
function workload.gather_runs(trace, args, out, position)
  local given = { run = args.run, skip_runs = tonumber(args.skip_runs) }
  local marked = runs.find(trace, given).source ~= "outermost" or trace:value("SELECT 1 FROM main.profiles")
  if not marked then
    return false
  end
  local function add_count(row)
    if (row.runs or 0) > 0 then
      out:row({ kind = "runs", position = position, text = row.name, amount = row.runs })
    end
  end
  local seen = 0
  trace:report("pipeline", given, function(row)
    seen = seen + 1
    if not args.exact_names then
      add_count(row)
    end
    if seen <= CANDIDATES and (row.runs or 0) > 0 then
      out:row({
        kind = "unit",
        source = "runs",
        position = position,
        text = row.name,
        amount = row.runs,
        elapsed = row.runs_per_second and 1e9 * row.runs / row.runs_per_second or row.time,
        error = row.stddev and row.stddev / row.mean / math.sqrt(row.runs),
      })
    end
  end)
  if args.exact_names then
    given.exact_names = args.exact_names
    trace:report("pipeline", given, add_count)
  end
  return true
end

--- A function that names the pipeline that a row of a report is about, if it is about one.
---@param trace warplog.Trace
---@param report table
---@param args table with the values of `runs.params`
---@return fun(row: table): string?
function workload.pipeline_of(trace, report, args)
  local given, owners = { run = args.run, exact_names = args.exact_names }, {}
  local found = report.source == "ranges" and runs.find(trace, given)
  local several = "SELECT min(pipeline) < max(pipeline) FROM "
  if found and found.source == "api" and trace:value(several .. found.all_runs) == 1 then
    trace:report("stages", given, function(row)
      if row.name and row.pipeline then
        owners[row.name] = (owners[row.name] == nil or owners[row.name] == row.pipeline) and row.pipeline
      end
    end, {})
  end
  return function(row)
    if found or report.source == "pipeline" then
      return owners[row.name] == nil and row.name or owners[row.name] or nil
    end
    return type(row.pipeline) == "string" and row.pipeline or nil
  end
end

local EXTENT = "SELECT max(start_ns + duration_ns) - min(start_ns) FROM %s WHERE duration_ns NOT NULL"

---@param trace warplog.Trace
---@param args table with `per`, `run` and `skip_runs`
---@param out warplog.Output
function workload.gather(trace, args, out)
  local has_runs = workload.gather_runs(trace, args, out)
  if args.skip_runs > 0 then
    workload.gather_runs(trace, { run = args.run, exact_names = args.exact_names }, out, EVERY_RUN)
  end
  local span
  for _, row in ipairs(trace:value(work.exists) == 1 and trace:report("gpu") or {}) do
    out:row({ kind = "idle", amount = row.idle })
    span = math.max(span or 0, row.span)
  end
  if has_runs and not args.per then
    return
  end
  span = span or trace:value(EXTENT:format("range_rows")) or trace:value(EXTENT:format("call_rows"))
  for _, source in ipairs(SOURCES) do
    local seen = 0
    trace:report(source, nil, function(row)
      seen = seen + 1
      if row.count > 0 and (row.name == args.per or (not args.per and seen <= CANDIDATES)) then
        out:row({ kind = "unit", source = source, text = row.name, amount = row.count, elapsed = span })
      end
    end)
  end
end

local SHARED_UNITS = [[
WITH sums AS (
  SELECT text, %s AS is_before, avg(amount) AS amount, avg(elapsed) AS elapsed, avg(error) AS error, count(*) AS traces,
    avg((amount / elapsed) * (amount / elapsed)) / (avg(amount / elapsed) * avg(amount / elapsed)) - 1 AS scatter
  FROM parts WHERE kind = 'unit' AND source = :source AND position IS :position AND text = coalesce(:per, text)
  GROUP BY 1, 2
)
SELECT text AS name, b.amount AS before, a.amount AS after, b.elapsed AS elapsed_before, a.elapsed AS elapsed_after,
  b.error AS error_before, a.error AS error_after, b.traces AS traces_before, a.traces AS traces_after,
  b.scatter AS scatter_before, a.scatter AS scatter_after
FROM sums b JOIN sums a USING (text) WHERE b.is_before AND NOT a.is_before
ORDER BY iif(:source = 'runs', -b.elapsed, 1.0 * a.amount / b.amount), b.amount, text]]

--- The unit of work: the longest pipeline's run, else the name whose count changed by the median
--- ratio, since an optimisation changes the counts of only a few. It has `name`, `word`, the counts
--- `before` and `after`, and for each side `elapsed_`, and `error_`, `scatter_` and `traces_` for its
--- relative throughput. All are means over a side's traces. Nil where the sets share none.
---@param parts warplog.Database
---@param is_before string a condition on `trace_number`
---@param per? string
---@param position? integer as for `gather_runs`
---@return table?
function workload.unit(parts, is_before, per, position)
  for _, source in ipairs({ "runs", table.unpack(SOURCES) }) do
    local shared = {}
    for row in parts:rows(SHARED_UNITS:format(is_before), { source = source, per = per, position = position }) do
      shared[#shared + 1] = row
    end
    local unit = shared[source == "runs" and 1 or (#shared + 1) // 2]
    if unit then
      unit.word = source == "runs" and "run" or "call"
      return unit
    end
  end
  if per then
    error(("--per: no run, range, kernel or call is called '%s' on both sides"):format(per), 0)
  end
  return nil
end

local RUN_COUNTS = [[
SELECT text, avg(amount) FILTER (WHERE %s) AS before, avg(amount) FILTER (WHERE NOT %s) AS after
FROM parts WHERE kind = 'runs' AND position IS ? GROUP BY text HAVING before + after NOT NULL]]

--- A function that gives the unit for the rows of a pipeline: its own runs, `before` and `after`,
--- where both sides have any, and else `unit`.
---@param parts warplog.Database
---@param is_before string
---@param unit? table from `workload.unit`
---@param position? integer
---@return fun(pipeline: string?): table?
function workload.units(parts, is_before, unit, position)
  local before, after = {}, {}
  for row in parts:rows(RUN_COUNTS:format(is_before, is_before), { position }) do
    if row.text and not (unit and unit.before == row.before and unit.after == row.after) then
      before[row.text], after[row.text] = row.before, row.after
    end
  end
  return function(pipeline)
    return before[pipeline] and { before = before[pipeline], after = after[pipeline] } or unit
  end
end

--- As `workload.units` after `workload.gather`, for totals that take in the skipped runs too. Nil
--- where that makes no difference.
---@param parts warplog.Database
---@param is_before string
---@param unit? table
---@return (fun(pipeline: string?): table?)?
function workload.units_with_skipped(parts, is_before, unit)
  local has_skipped = parts:value("SELECT 1 FROM parts WHERE kind = 'runs' AND position = ?", { EVERY_RUN })
  if has_skipped and unit and unit.word == "run" then
    return workload.units(parts, is_before, workload.unit(parts, is_before, unit.name, EVERY_RUN), EVERY_RUN)
  end
  return nil
end

return workload
