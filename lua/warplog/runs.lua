-- Decides what a pipeline run is, and which stages belong to it (docs/timing.md).
--
--   params = runs.params,
--   run = function(trace, args, out)
--     local found = runs.find(trace, args)
--     out:note(found.rule)
--     local times = trace:statistics({ from = found.runs, by = "pipeline", value = "duration_ns" })
local cache = require("warplog.cache")
local names = require("warplog.names")
local tracks = require("warplog.tracks")
local window = require("warplog.window")

local runs = {}

---@type warplog.Param[]
runs.params = {
  { name = "run", type = "text", help = "The range that is one run of the pipeline" },
  {
    name = "skip_runs",
    type = "integer",
    default = 0,
    min = 0,
    help = "Runs of each pipeline to leave out as warm-up",
  },
  names.param,
}

--- A run has run, pipeline, process, lane, track, start_ns, duration_ns, position (from 0 among
--- those of its pipeline and process) and skipped. A stage has run, pipeline, process, lane, track,
--- start_ns, duration_ns, name, depth, skipped, and counted (1 if its run is in `runs` and ended).
--- `pipeline` and `name` are ids in `names`, to be shown through `folded.text`.
---@class warplog.Runs
---@field rule string how runs were chosen, as a sentence
---@field runs string the runs that start in the window, less the skipped
---@field all_runs string also those that are skipped or outside the window
---@field kept string? a condition that leaves out skipped runs and their stages
---@field folded warplog.Folding
---@field source "api"|"named"|"outermost"
---@field is_one_of_several boolean? --run chose one of the pipelines that the program marked

local RUN = { "run", "pipeline", "process", "lane", "track", "start_ns", "duration_ns" }
local IS_STAGE = tracks.kind_in("stage", "async_stage")

---@param trace warplog.Trace
---@param name string
---@return string condition
local function called(trace, name)
  return names.where(trace, trace:value("SELECT quote(?)", { name }) .. " IN (text, fold_name(text))") .. "(name)"
end

--- Ranges as runs, of which `id` tells one from another. Nil where there are none.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@param where string
---@param id? string
---@return string?
local function as_runs(trace, folded, where, id)
  local run, pipeline = (id or "rowid") .. " AS run", folded.id("name") .. " AS pipeline"
  local process, lane = tracks.named(trace, "process"), tracks.lane(trace) .. " AS lane"
  local keep = { run, pipeline, process, lane, "track", "start_ns", "duration_ns" }
  local chosen = trace:gather({ from = "range_rows", history = true, where = where, keep = keep })
  return trace:value("SELECT 1 FROM " .. chosen) and chosen or nil
end

--- Each domain has depths of its own, so a range of depth 0 can still be inside another.
---@param trace warplog.Trace
---@param folded warplog.Folding
---@return string?
local function outermost(trace, folded)
  local tops = as_runs(trace, folded, "depth = 0 AND " .. tracks.column(trace, tracks.kind_in("range")))
  if not tops then
    return as_runs(trace, folded, tracks.column(trace, tracks.kind_in("async_range")))
  end
  if trace:value("SELECT count(*) = count(DISTINCT process || ' ' || thread) FROM track_rows WHERE kind = 1") == 1 then
    return tops
  end
  local nested = trace:nest({ from = tops, by = "lane", keep = { "run", "pipeline", "process", "track" } })
  local chosen = trace:gather({ from = nested, where = "depth = 0", keep = RUN })
  trace:drop(tops, nested)
  return chosen
end

---@param trace warplog.Trace
---@param folded warplog.Folding
---@param name? string
---@return string? runs
---@return string source
---@return string rule
local function choose(trace, folded, name)
  if tracks.any(trace, tracks.kind_in("run", "stage", "async_stage")) then
    local is_run = tracks.column(trace, tracks.kind_in("run"))
    local marked = as_runs(trace, folded, name and is_run .. " AND " .. called(trace, name) or is_run, "run")
    local any_stage = "SELECT 1 FROM main.range_rows WHERE " .. tracks.column(trace, IS_STAGE)
    if marked or (not name and trace:value(any_stage)) then
      return marked, "api", "Runs are those that the program marked."
    end
  end
  local wanted = name or "ProfilerStep"
  local exists = trace:value("SELECT 1 FROM names WHERE ? IN (text, fold_name(text))", { wanted })
  local named = exists and as_runs(trace, folded, called(trace, wanted)) or nil
  if named or name then
    return named, "named", ("A run is a range called '%s'."):format(wanted)
  end
  return outermost(trace, folded), "outermost", "A run is an outermost range; --run NAME chooses another."
end

local find = cache(function(trace, name, skip, exact_names)
  local folded = names.folding(trace, { exact_names = exact_names })
  local chosen, source, rule = choose(trace, folded, name)
  chosen = chosen
    or trace:gather({ from = "SELECT NULL AS " .. table.concat(RUN, ", NULL AS "), where = "0", keep = RUN })
  local by = { "process", names.folding(trace, {}).id("pipeline") .. " AS family" }
  local ordered =
    trace:sequence({ from = chosen, by = by, keep = { "run", "pipeline", "lane", "track", "duration_ns" } })
  local keep =
    { "position", skip > 0 and ("position < %d AS skipped"):format(skip) or "0 AS skipped", table.unpack(RUN) }
  local all = trace:gather({ from = ordered, keep = keep })
  trace:drop(chosen, ordered)
  local kept = skip > 0 and "skipped IS NOT 1" or nil
  local where = window.all(kept, window.starts(trace))
  return {
    rule = rule,
    runs = where and trace:gather({ from = all, where = where, keep = keep }) or all,
    all_runs = all,
    kept = kept,
    folded = folded,
    source = source,
    is_one_of_several = source == "api" and name ~= nil,
  }
end)

--- Raises an error where --run names nothing that the trace has.
---@param trace warplog.Trace
---@param args table with the values of `runs.params`
---@return warplog.Runs
function runs.find(trace, args)
  local found = find(trace, args.run, args.skip_runs or 0, args.exact_names or false)
  if
    args.run
    and not trace:value("SELECT 1 FROM " .. found.all_runs)
    and not trace:value("SELECT 1 FROM main.profiles WHERE pipeline = ?", { args.run })
  then
    error(("--run: no range is called '%s'; the ranges report lists them"):format(args.run), 0)
  end
  return found
end

--- Finds the innermost scope around each point on its own thread, and failing that, where runs are
--- named, a run of its process. Gives the relations of both tries, whose rows have `lane`,
--- `process`, `start_ns`, `keep`, and each of `taken` with range_ before its name.
---@param trace warplog.Trace
---@param found warplog.Runs
---@param scopes string runs, or runs and stages
---@param taken string[] columns of both `scopes` and runs, `run` among them
---@param points string
---@param keep string[]
---@return string[]
function runs.place(trace, found, scopes, taken, points, keep)
  local function try(around, from, by, other, where)
    local unused, placed = trace:nest(
      { from = around, by = by, keep = taken },
      { from = from, by = by, where = where, keep = { other, table.unpack(keep) } }
    )
    trace:drop(unused)
    return placed
  end
  local own = try(scopes, points, "lane", "process")
  return { own, found.source == "named" and try(found.all_runs, own, "process", "lane", "range_run IS NULL") or nil }
end

-- A range is no stage of itself, or of a run inside it that starts at the same moment.
local IS_INSIDE = [[
range_run <> id AND (start_ns > range_began OR range_lasted IS NULL OR duration_ns <= range_lasted)]]

---@param trace warplog.Trace
---@param found warplog.Runs
---@param rows table an input for the ranges that can matter
---@param counted string
---@return string
local function stages_by_time(trace, found, rows, counted)
  local own = { "track", "duration_ns", "name", "depth" }
  table.insert(rows.keep, "rowid AS id")
  local ranges = trace:gather(rows)
  local taken = { "run", "pipeline", "skipped", counted, "start_ns AS began", "duration_ns AS lasted" }
  local tries = runs.place(trace, found, found.all_runs, taken, ranges, { "id", table.unpack(own) })
  local keep = { "lane", "process", "start_ns", table.unpack(own) }
  for _, name in ipairs({ "run", "pipeline", "skipped", "counted" }) do
    keep[#keep + 1] = ("range_%s AS %s"):format(name, name)
  end
  local stages = trace:gather(
    { from = tries[1], where = IS_INSIDE, keep = keep },
    tries[2] and { from = tries[2], where = IS_INSIDE, keep = keep }
  )
  trace:drop(ranges, table.unpack(tries))
  return stages
end

---@param trace warplog.Trace
---@param found warplog.Runs
---@param rows table as for `stages_by_time`
---@param counted string
---@return string
local function stages_by_run(trace, found, rows, counted)
  local of_run = found.is_one_of_several
      and tracks.column(trace, ("%s IN (SELECT pipeline FROM %s)"):format(found.folded.id("domain"), found.all_runs))
    or nil
  rows.by, rows.where = "run", window.all(tracks.column(trace, IS_STAGE), rows.where, of_run)
  return trace:join(rows, { from = found.all_runs, by = "run", keep = { "pipeline", "skipped", counted } })
end

--- The stages that start in the window, less those of skipped runs. Then all stages: also those that
--- are skipped, and those around or inside the others.
---@type fun(trace: warplog.Trace, found: warplog.Runs): string, string
runs.stages = cache(function(trace, found)
  local columns = { "track", "start_ns", "duration_ns", "depth" }
  local where = window.all(found.kept, window.starts(trace))
  local rows = {
    from = "range_rows",
    history = true,
    where = window.reaches_ranges(trace), -- a stage needs all those inside it, for its own time
    keep = {
      tracks.lane(trace) .. " AS lane",
      tracks.named(trace, "process"),
      found.folded.id("name") .. " AS name",
      table.unpack(columns),
    },
  }
  local counted = ("(%s) AS counted"):format(window.all("duration_ns NOT NULL", where))
  local all = (found.source == "api" and stages_by_run or stages_by_time)(trace, found, rows, counted)
  local keep = { "run", "pipeline", "process", "lane", "name", "skipped", "counted", table.unpack(columns) }
  return where and trace:gather({ from = all, where = where, keep = keep }) or all, all
end)

return runs
