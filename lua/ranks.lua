local beside = require("warplog.beside")
local collectives = require("warplog.collectives")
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

-- The ids of a pipeline and a stage, either of which may be nil.
local SCOPE = "%s %s"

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
  local labels = {}
  for row in trace:rows(TIMES:format(found.folded.text("p.text"), found.folded.text("n.text"), figures)) do
    local name = row.name == 0 and WHOLE_RUN or row.stage_name
    local label = { pipeline = row.pipeline_name or UNNAMED, name = name or UNNAMED }
    labels[SCOPE:format(row.pipeline, row.name)] = label
    row.pipeline, row.name = label.pipeline, label.name
    out:row(row)
  end
  collectives.each(trace, found.runs, stages, function(collective, open)
    local part =
      { process = collective.process, communicator = collective.communicator, sequence = collective.sequence }
    part.time = collective.duration_ns
    out:row(part)
    local done = {}
    for _, scope in ipairs(open) do
      for _, ids in ipairs({ SCOPE:format(scope.pipeline, 0), SCOPE:format(scope.pipeline, scope.name) }) do
        local label = labels[ids]
        if label and not done[label] then
          done[label], part.pipeline, part.name = true, label.pipeline, label.name
          out:row(part)
        end
      end
    end
  end)
  out:note(found.rule)
end

-- The last rank to enter a collective spends the least time in it, and the others waited the rest.
-- That needs no common clock.
local FIGURES = [[
CREATE TEMP TABLE figures AS
WITH members AS (
  SELECT trace_number, process, host,
    coalesce(rank, iif(max(rank) OVER () IS NULL, row_number() OVER (ORDER BY trace_number, process) - 1, NULL)) AS rank
  FROM parts WHERE sequence IS NULL GROUP BY trace_number, process
), ranked AS (
  SELECT m.rank, m.host, p.trace, p.trace_number, p.pipeline, p.name, p.count, p.time, p.gpu_time,
    p.communicator, p.sequence
  FROM parts p JOIN members m USING (trace_number, process) WHERE m.rank NOT NULL
), shortest AS (
  SELECT communicator, sequence, min(time) AS least FROM ranked WHERE sequence NOT NULL AND name IS NULL
  GROUP BY communicator, sequence HAVING count(DISTINCT rank) > 1 AND count(DISTINCT rank) = count(*)
), waits AS (
  SELECT trace_number, rank, pipeline, name, sum(time - least) AS waiting
  FROM ranked JOIN shortest USING (communicator, sequence) WHERE name NOT NULL GROUP BY 1, 2, 3, 4
), totals AS (
  SELECT trace_number, trace, rank, max(host) AS host, pipeline, name, sum(time) AS time, sum(gpu_time) AS gpu_time,
    max(sum(iif(name = :whole, count, NULL))) OVER (PARTITION BY trace_number, rank, pipeline) AS runs
  FROM ranked WHERE sequence IS NULL GROUP BY trace_number, rank, pipeline, name
)
SELECT trace, rank, host, pipeline, name, runs, 1.0 * time / runs AS time_per_run, 1.0 * gpu_time / runs AS gpu_time,
  iif(max(waiting) OVER (PARTITION BY trace_number, rank) NOT NULL, 1.0 * coalesce(waiting, 0) / runs, NULL) AS waiting
FROM totals LEFT JOIN waits USING (trace_number, rank, pipeline, name) WHERE runs > 0]]

local EXCESS = [[
WITH placed AS (
  SELECT *, time_per_run - coalesce(waiting, 0) AS own, count(*) OVER stage AS ranks,
    row_number() OVER (stage ORDER BY time_per_run) AS place,
    row_number() OVER (stage ORDER BY time_per_run - coalesce(waiting, 0)) AS own_place
  FROM figures WINDOW stage AS (PARTITION BY pipeline, name)
)
SELECT *, time_per_run - avg(time_per_run) FILTER (WHERE abs(2 * place - ranks - 1) <= 1) OVER stage AS excess,
  own - avg(own) FILTER (WHERE abs(2 * own_place - ranks - 1) <= 1) OVER stage AS own_excess,
  max(iif(name = :whole, time_per_run * runs, NULL)) OVER (PARTITION BY trace, rank) AS whole
FROM placed WINDOW stage AS (PARTITION BY pipeline, name)]]

local IN_ORDER = "SELECT * FROM excesses ORDER BY own_excess * runs DESC, rank, trace, pipeline, name"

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
  for row in parts:rows(IN_ORDER) do
    local cost = row.own_excess * row.runs
    if cost < (top and 0.7 * top.own_excess * top.runs or 0) or cost <= 0 then
      break
    end
    if not may_be_waiting(row) and cost >= LEAST_EXCESS * row.whole then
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
  parts:execute("DROP TABLE IF EXISTS figures; DROP TABLE IF EXISTS excesses")
  parts:execute(FIGURES .. "; CREATE TEMP TABLE excesses AS " .. EXCESS, { whole = WHOLE_RUN })
  local straggler = find_straggler(parts) or {}
  for row in parts:rows(IN_ORDER) do
    row.straggler = row.rank == straggler.rank and row.pipeline == straggler.pipeline and row.name == straggler.name
    out:row(row)
  end
  local seen = parts:value("SELECT count(DISTINCT rank) FROM figures")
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
  if parts:value("SELECT 1 FROM figures GROUP BY rank HAVING count(DISTINCT trace) > 1") then
    out:warn("several traces have the same rank; are they from one job?")
  end
  if seen > 1 and not parts:value("SELECT max(waiting) FROM figures") then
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
    { name = "name", type = "text", key = true, help = "Stage name, or (whole run)" },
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
