-- Whether a trace can be trusted to show all that a program did. Gates share it.
local soundness = {}

-- These lose no event that a figure counts. Any other kind of problem is taken as a loss.
local LOSSES = [[
SELECT printf('%s (%d)', kind, sum(count)) AS text FROM problems
WHERE kind NOT IN ('waits for a full spool', 'unfinished range', 'unmatched end', 'ends without a begin',
  'no timestamps', 'clock steps')
GROUP BY kind
UNION ALL SELECT 'the recording has not finished' FROM meta WHERE key = 'state' AND value <> 'finished'
UNION ALL SELECT 'the program ended with status ' || value FROM meta WHERE key = 'exit_status' AND value <> 0]]

local EVENT_VIEWS = {
  "ranges",
  "kernels",
  "copies",
  "api_calls",
  "graph_rows",
  "arena_events",
  "counters",
  "hardware_samples",
  "profiles",
}

-- Helper processes come and go, so those with no rank count only by their GPU work.
local MEMBERS = [[
SELECT 'rank ' || rank AS text FROM processes WHERE rank NOT NULL
UNION SELECT 'GPU ' || device FROM track_rows WHERE device NOT NULL AND arena IS NULL AND stream NOT NULL
  AND NOT EXISTS (SELECT 1 FROM processes WHERE rank NOT NULL)]]

--- The parts that `soundness.gather` adds. A `loss` or a `member` has only its `text`.
---@type warplog.Column[]
soundness.parts = { { name = "kind" }, { name = "text" }, { name = "member" } }

---@param trace warplog.Trace
---@param out warplog.Output
function soundness.gather(trace, out)
  local is_empty = true
  for _, view in ipairs(EVENT_VIEWS) do
    is_empty = is_empty and not trace:value("SELECT 1 FROM " .. view)
  end
  if is_empty then
    out:row({ kind = "loss", text = "it holds no events" })
  end
  for row in trace:rows(LOSSES) do
    out:row({ kind = "loss", text = row.text })
  end
  for row in trace:rows(MEMBERS) do
    out:row({ kind = "member", text = row.text })
  end
end

--- What pairs a trace with its like in another set. Traces that are alike in it are repeats.
---@param trace warplog.Trace
---@return string?
function soundness.member(trace)
  return trace:value("SELECT 'rank ' || min(rank) FROM processes")
end

local MISSING = [[
SELECT group_concat(text, ', ') FROM (
  SELECT text FROM parts WHERE kind = 'member' AND %s
  EXCEPT SELECT text FROM parts WHERE kind = 'member' AND %s LIMIT 8)]]

--- Why a set of traces can't be trusted. Nil if it can.
---@param parts warplog.Database
---@param set string a condition on `trace_number`
---@param earlier? string the same for a set whose ranks and GPUs it should all have
---@return string?
function soundness.losses(parts, set, earlier)
  local found = {}
  for row in parts:rows(("SELECT DISTINCT text FROM parts WHERE kind = 'loss' AND %s LIMIT 8"):format(set)) do
    found[#found + 1] = row.text
  end
  local missing = earlier and parts:value(MISSING:format(earlier, set))
  found[#found + 1] = missing and "it lacks " .. missing
  return found[1] and table.concat(found, "; ")
end

return soundness
