-- Finds the runs and stages that each collective is inside.
local tracks = require("warplog.tracks")
local work = require("warplog.work")

local collectives = {}

--- Calls `visit` with each collective (`process`, `communicator`, `sequence`, `duration_ns`) and the
--- list of what is open around it (the ids `pipeline` and `name`, which is 0 for a run).
---@param trace warplog.Trace
---@param runs string
---@param stages string
---@param visit fun(collective: table, open: table[])
function collectives.each(trace, runs, stages, visit)
  if not trace:value("SELECT 1 FROM collective_rows") then
    return
  end
  local keep = { tracks.lane(trace) .. " AS own_lane", "start_ns", "duration_ns", "name", "sequence" }
  local called = work.with_calls(trace, { from = "collective_rows", keep = keep })
  local function input(from, ...)
    return { from = from, keep = { "process", "duration_ns", ... } }
  end
  -- A collective is on the thread that called or launched it.
  local all = trace:gather(
    input(runs, "lane", "start_ns", "pipeline", "0 AS name", "NULL AS sequence"),
    input(stages, "lane", "start_ns", "pipeline", "name", "NULL"),
    input(called, "coalesce(lane, own_lane)", "coalesce(call_ns, start_ns)", "NULL", "name", "sequence")
  )
  local sql = [[
    SELECT e.*, n.text AS communicator FROM %s e LEFT JOIN names n ON n.id = e.name AND sequence NOT NULL
    WHERE start_ns + duration_ns NOT NULL ORDER BY lane, start_ns, sequence NULLS FIRST]]
  local open = {}
  for row in trace:rows(sql:format(all)) do
    local kept = {}
    for _, scope in ipairs(open) do
      kept[#kept + 1] = scope.lane == row.lane and scope.start_ns + scope.duration_ns > row.start_ns and scope or nil
    end
    open = kept
    if row.sequence then
      visit(row, open)
    else
      open[#open + 1] = row
    end
  end
end

return collectives
