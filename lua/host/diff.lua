-- `warplog diff`: makes a report that compares another's rows between two sets of traces.
local concat = require("warplog.concat")
local pairing = require("host.pairing")
local rows = require("warplog.rows")
local runs = require("warplog.runs")
local soundness = require("host.soundness")
local verdicts = require("host.verdicts")
local workload = require("host.workload")

local OVERVIEW_ROWS = 2000

---@type warplog.Param[]
local PARAMS = {
  { name = "_before_count", type = "integer" },
  { name = "per", type = "text", help = "The run, range, kernel or call that is one unit of work" },
  {
    name = "fail_above",
    type = "ratio",
    min = 0,
    help = "Exit with 1 if a figure is worse by more, or a trace is lossy",
  },
  { name = "figure", type = "text", help = "Compare only these columns, such as median,p99" },
  { name = "row", type = "text", help = "Compare only the rows whose name contains this" },
  { name = "noise", type = "ratio", default = "2%", min = 0, help = "The least change that counts in a timing" },
}

local NUMERIC = { integer = true, number = true, duration = true, bytes = true, ratio = true, rate = true, any = true }

--- Those of the command, of the report and of runs, each name once.
---@param own warplog.Param[]
---@return warplog.Param[]
local function all_params(own)
  local params, seen = {}, {}
  for _, param in ipairs(concat(PARAMS, own, runs.params)) do
    params[#params + 1] = not seen[param.name] and param or nil
    seen[param.name] = true
  end
  return params
end

--- The columns to compare: those asked for, else the headline's or the main ones with a direction.
---@param report table
---@param wanted? string
---@param is_overview boolean
---@return warplog.Column[]
local function figures(report, wanted, is_overview)
  local listed, chosen, numeric = wanted or is_overview and table.concat(report.headline.columns, ",") or nil, {}, {}
  for _, column in ipairs(report.columns) do
    local is_listed = verdicts.lists(listed, column.name)
    if NUMERIC[column.type] and not column.key then
      local is_main = column.better and not column.detail
      local is_chosen = is_listed and (wanted or column.better) or not wanted and not is_overview and is_main
      chosen[#chosen + 1] = is_chosen and column or nil
      numeric[#numeric + 1] = not column.detail and column or nil
    end
  end
  return (chosen[1] or wanted or is_overview) and chosen or numeric
end

---@param trace warplog.Trace
---@param report table
---@param args table
---@param limit? integer
---@param emit fun(label: string, row: table)
---@return boolean is_whole
local function each_row(trace, report, args, limit, emit)
  local has_key = false
  for _, column in ipairs(report.columns) do
    has_key = has_key or column.key
  end
  local label_of = rows.labeller(report)
  local function add(row)
    local label, is_keyed = label_of(row)
    if not (is_keyed or has_key) then
      error(("%s declares no key column, so its rows can't be paired"):format(report.name), 0)
    end
    emit(label, row)
  end
  local first, count = trace:report(report.source, args, limit or add)
  for _, row in ipairs(first) do
    add(row)
  end
  return count <= (limit or count)
end

---@param host table
---@param name string
---@return warplog.Report
return function(host, name)
  local is_overview = name == "summary"
  local reports = is_overview and rows.headlined((host.all())) or { host.load(name) }
  return {
    params = all_params(is_overview and {} or reports[1].declared_params),
    parts = concat(soundness.parts, workload.parts, { { name = "figures" } }),
    columns = verdicts.columns,
    run = function(trace, args, out)
      local member = host.trace_count > 2 and soundness.member(trace) or ""
      local any = verdicts.lists(args.figure, "throughput") or verdicts.lists(args.figure, "idle")
      for _, report in ipairs(reports) do
        local columns = figures(report, args.figure, is_overview)
        any = any or columns[1] ~= nil
        if columns[1] and (not is_overview or rows.applies(trace, report, args)) then
          local given = rows.arguments(report, args, is_overview and report.headline.args or nil)
          local limit = is_overview and not args.row and OVERVIEW_ROWS or nil
          local pipeline_of, pack = workload.pipeline_of(trace, report, args), pairing.packer(report, columns)
          local is_whole = each_row(trace, report, given, limit, function(label, row)
            if label:find(args.row or "", 1, true) then
              out:row({
                kind = "figure",
                source = report.name,
                member = member,
                text = label,
                pipeline = pipeline_of(row),
                figures = pack(row),
              })
            end
          end)
          if not is_whole then
            out:row({ kind = "cut", source = report.name })
            local text = "Only the first %d rows of %s were compared; `warplog diff %s` takes all."
            out:note(text:format(limit, report.name, report.name))
          end
        end
      end
      if not any then
        error(("%s has no figure %s"):format(name, args.figure and "called " .. args.figure or "to compare"), 0)
      end
      workload.gather(trace, args, out)
      soundness.gather(trace, out)
    end,
    combine = function(parts, args, out)
      local compared, skipping = {}, {}
      for _, report in ipairs(reports) do
        compared[report.name] = figures(report, args.figure, is_overview)
        skipping[report.name] = rows.arguments(report, args).skip_runs ~= nil
      end
      verdicts.combine(parts, compared, skipping, args, out)
    end,
  }
end
