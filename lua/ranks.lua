local beside = require("warplog.beside")
local cache = require("warplog.cache")
local collectives = require("warplog.collectives")
local groups = require("warplog.groups")
local runs = require("warplog.runs")
local units = require("warplog.units")
local work = require("warplog.work")

local WHOLE_RUN, UNNAMED = "(whole run)", "(unnamed)"
-- A rank stands out when it costs the others this much of a run.
local LEAST_EXCESS = 0.03
-- Without matched collectives, time in a stage with such a name may be a wait for a slower rank.
local WAITING_WORDS =
  { "nccl", "mpi_", "all_?reduce", "all_?gather", "all_?to_?all", "reduce_?scatter", "barrier", "sync", "wait" }

local TIMES = [[
SELECT f.*, %s AS pipeline_name, %s AS stage_name, rank, world_size, host
FROM %s f JOIN processes USING (process) LEFT JOIN names p ON p.id = f.pipeline LEFT JOIN names n ON n.id = f.name]]

--- A name that could be taken for one of the report's own is shown in quotes.
---@param text? string
---@return string
local function shown(text)
  local bare = text and text:match("^'*(%b())'*$")
  return (bare == WHOLE_RUN or bare == UNNAMED) and ("'%s'"):format(text) or text or UNNAMED
end

---@param trace warplog.Trace
---@param args table
---@param out warplog.Output
local function run(trace, args, out)
  local found = runs.find(trace, args)
  local stages = runs.stages(trace, found)
  local key = { "process", "pipeline", "name" }
  local function input(from, name, where)
    return { from = from, where = where, keep = { "process", "pipeline", name, "track", "start_ns", "duration_ns" } }
  end
  -- No name has the id 0, which stands for the run itself.
  local scopes = trace:gather(input(found.runs, "0 AS name", "duration_ns NOT NULL"), input(stages, "name", "counted"))
  local times = trace:statistics({ from = scopes, by = key, sum = "duration_ns AS time" })
  local figures = beside(trace, times, key, { { work.launched_during(trace, scopes, key) or false, "gpu_time" } })
  for row in trace:rows(TIMES:format(found.folded.text("p.text"), found.folded.text("n.text"), figures)) do
    row.pipeline, row.name = shown(row.pipeline_name), row.name == 0 and WHOLE_RUN or shown(row.stage_name)
    out:row(row)
  end
  local text_of = ("SELECT %s FROM names WHERE id = ?"):format(found.folded.text("text"))
  local label = cache(function(id)
    return id == 0 and WHOLE_RUN or shown(trace:value(text_of, { id }))
  end)
  collectives.each(trace, found.runs, stages, function(collective, open)
    local part =
      { process = collective.process, communicator = collective.communicator, sequence = collective.sequence }
    part.time = collective.duration_ns
    out:row(part)
    local done = {}
    for _, scope in ipairs(open) do
      for index = 1, 2 do
        local name = index == 1 and 0 or scope.name
        local ids = ("%s %s"):format(scope.pipeline, name)
        if not done[ids] then
          done[ids], part.pipeline, part.name = true, label(scope.pipeline), label(name)
          out:row(part)
        end
      end
    end
  end)
  out:note(found.rule)
end

-- The last rank to enter a collective spends the least time in it, and the others waited the rest.
-- That needs no common clock.
local PREPARE = [[
DROP TABLE IF EXISTS rank_members; DROP TABLE IF EXISTS rank_waits; DROP TABLE IF EXISTS rank_wholes;
DROP TABLE IF EXISTS rank_figures; DROP VIEW IF EXISTS ranked;
CREATE TEMP TABLE rank_members AS
  SELECT trace_number, process, host,
    coalesce(rank, iif(max(rank) OVER () IS NULL, row_number() OVER (ORDER BY trace_number, process) - 1, NULL)) AS rank
  FROM parts WHERE sequence IS NULL GROUP BY trace_number, process;
CREATE TEMP VIEW ranked AS
  SELECT m.rank, m.host, p.trace, p.trace_number, p.pipeline, p.name, p.count, p.time, p.gpu_time,
    p.communicator, p.sequence
  FROM parts p CROSS JOIN rank_members m USING (trace_number, process) WHERE m.rank NOT NULL;
CREATE TEMP TABLE rank_wholes AS
  SELECT trace_number, trace, rank, pipeline, sum(count) AS runs, 1.0 * sum(time) / sum(count) * sum(count) AS whole
  FROM ranked WHERE sequence IS NULL AND name = :whole GROUP BY trace_number, rank, pipeline HAVING runs > 0;
CREATE TEMP TABLE rank_waits AS
  SELECT trace_number, rank, pipeline, name, sum(time - least) AS waited FROM ranked JOIN (
    SELECT communicator, sequence, min(time) AS least FROM ranked WHERE sequence NOT NULL AND name IS NULL
    GROUP BY communicator, sequence HAVING count(DISTINCT rank) > 1 AND count(DISTINCT rank) = count(*)
  ) USING (communicator, sequence) JOIN rank_wholes USING (trace_number, rank, pipeline)
  WHERE name NOT NULL GROUP BY 1, 2, 3, 4;
CREATE TEMP TABLE rank_figures(
  trace, rank, host, pipeline, name, runs, time_per_run, gpu_time, waiting, excess, own_excess)]]

local BY_STAGE = [[
SELECT r.trace, rank, max(host) AS host, pipeline, name, runs, 1.0 * sum(time) / runs AS time_per_run,
  1.0 * sum(gpu_time) / runs AS gpu_time,
  iif((trace_number, rank) IN (SELECT trace_number, rank FROM rank_waits),
    1.0 * coalesce(waited, 0) / runs, NULL) AS waiting
FROM ranked r CROSS JOIN rank_wholes USING (trace_number, rank, pipeline)
  LEFT JOIN rank_waits USING (trace_number, rank, pipeline, name)
WHERE sequence IS NULL GROUP BY pipeline, name, trace_number, rank ORDER BY pipeline, name, trace_number, rank]]

local KEEP = [[
INSERT INTO rank_figures
VALUES (:trace, :rank, :host, :pipeline, :name, :runs, :time_per_run, :gpu_time, :waiting, :excess, :own_excess)]]

local IN_ORDER = " ORDER BY own_excess * runs DESC, rank, trace, pipeline, name"

local CANDIDATES = [[
SELECT *, time_per_run - coalesce(waiting, 0) AS own
FROM rank_figures JOIN (SELECT trace, rank, max(whole) AS whole FROM rank_wholes GROUP BY 1, 2) USING (trace, rank)
WHERE own_excess > 0 AND own_excess * runs >= ? * whole]] .. IN_ORDER

---@param values number[] which it sorts
---@return number?
local function median(values)
  table.sort(values)
  return values[1] and (values[(#values + 1) // 2] + values[#values // 2 + 1]) / 2
end

--- Fills the table rank_figures. The own excess is that of the time less waiting.
---@param parts warplog.Database
local function find_excesses(parts)
  parts:execute(PREPARE, { whole = WHOLE_RUN })
  groups(parts, BY_STAGE, { "pipeline", "name" }, function(stage)
    local times, own_times = {}, {}
    for _, row in ipairs(stage) do
      row.own = row.time_per_run and row.time_per_run - (row.waiting or 0)
      times[#times + 1], own_times[#own_times + 1] = row.time_per_run, row.own
    end
    local usual, own_usual = median(times), median(own_times)
    for _, row in ipairs(stage) do
      row.excess, row.own_excess = row.own and row.time_per_run - usual, row.own and row.own - own_usual
      parts:execute(KEEP, row)
    end
  end)
end

---@param row table
---@return boolean
local function may_be_waiting(row)
  for _, word in ipairs(row.waiting and {} or WAITING_WORDS) do
    if row.name:lower():find(word) then
      return true
    end
  end
  return false
end

--- The rank with the most excess, in the innermost stage that holds most of that.
---@param parts warplog.Database
---@return table?
local function find_straggler(parts)
  local top, innermost
  for row in parts:rows(CANDIDATES, { LEAST_EXCESS }) do
    if top and row.own_excess * row.runs < 0.7 * top.own_excess * top.runs then
      break
    end
    if not may_be_waiting(row) then
      top = top or row
      if row.rank == top.rank and row.trace == top.trace and (not innermost or row.own < innermost.own) then
        innermost = row
      end
    end
  end
  return innermost
end

---@param parts warplog.Database
---@param _ table
---@param out warplog.Output
local function combine(parts, _, out)
  find_excesses(parts)
  local straggler = find_straggler(parts) or {}
  for row in parts:rows("SELECT * FROM rank_figures" .. IN_ORDER) do
    row.straggler = row.rank == straggler.rank and row.pipeline == straggler.pipeline and row.name == straggler.name
    out:row(row)
  end
  local seen = parts:value("SELECT count(DISTINCT rank) FROM rank_wholes")
  local world = parts:value("SELECT max(world_size) FROM parts")
  if straggler.rank then
    local text = "Rank %d is the straggler: it takes %s longer per run than the median rank in '%s'."
    out:note(text:format(straggler.rank, units.format(straggler.own_excess, "duration"), straggler.name))
  elseif seen > 1 then
    out:note("No rank stands out.")
  end
  out:note(
    world and ("Saw %d of the job's %d ranks."):format(seen, world)
      or ("Saw %d ranks, of a job whose size is unknown."):format(seen)
  )
  if world and seen < world then
    out:warn(("only %d of %d ranks were seen, so the straggler may be among the others"):format(seen, world))
  end
  if seen > 0 and not parts:value("SELECT max(rank) FROM parts") then
    out:note("No process knows its rank, so they are numbered in order.")
  end
  if parts:value("SELECT 1 FROM rank_wholes GROUP BY rank HAVING count(DISTINCT trace) > 1") then
    out:warn("several traces have the same rank; are they from one job?")
  end
  if seen > 1 and not parts:value("SELECT max(waiting) FROM rank_figures") then
    out:note("Waiting time is null, since no collectives can be matched by communicator and sequence.")
  end
end

---@type warplog.Report
return {
  summary = "Which rank is the straggler, and in which stage",
  description = "Give it one trace per rank, or one trace with several ranks. Rows are in order of the time that "
    .. "they cost, waiting aside.",
  params = runs.params,
  parts = {
    { name = "process", type = "integer" },
    { name = "rank", type = "integer" },
    { name = "world_size", type = "integer" },
    { name = "host" },
    { name = "pipeline" },
    { name = "name" },
    { name = "count", type = "integer" },
    { name = "time", type = "duration" },
    { name = "gpu_time", type = "duration" },
    { name = "communicator" },
    { name = "sequence", type = "integer" },
  },
  columns = {
    { name = "rank", type = "integer", key = true, help = "Rank in the job" },
    { name = "pipeline", type = "text", key = true, help = "Pipeline name" },
    { name = "name", type = "text", key = true, help = "Stage name, or (whole run). A stage so named is in quotes" },
    { name = "runs", type = "integer", help = "Runs of the pipeline that this rank finished" },
    { name = "time_per_run", type = "duration", better = "lower", help = "Time in the stage, waiting included" },
    { name = "excess", type = "duration", help = "Time per run above the median rank's" },
    { name = "waiting", type = "duration", better = "lower", help = "Per run, in collectives for slower ranks" },
    { name = "gpu_time", type = "duration", better = "lower", help = "GPU work launched in the stage, per run" },
    { name = "straggler", type = "boolean", help = "Whether this is the row that holds the job up" },
    { name = "host", type = "text", detail = true, help = "Where the rank ran" },
    { name = "trace", type = "text", detail = true, help = "The trace that holds it" },
  },
  run = run,
  combine = combine,
}
