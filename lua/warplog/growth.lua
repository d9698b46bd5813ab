-- What each owner holds at the ends of a pipeline's runs, and whether that keeps growing.
local owners = require("warplog.owners")
local runs = require("warplog.runs")

local growth = {}

growth.FEWEST_RUNS = 4
local MOST_SAMPLES = 64
-- A fixed number of blocks that change size rises by chance too often to tell from fewer.
local FEWEST_FOR_RESIZING = 8

---@class warplog.Samples
---@field pipeline integer its id in `names`
---@field count integer runs that ended
---@field stride integer runs from one sample to the next
---@field times integer[] the ends of the sampled runs

---@class warplog.Holding
---@field name string the owner
---@field bytes integer live at the end
---@field blocks integer live at the end
---@field levels integer[] live bytes at each sample
---@field counts integer[] live blocks at each sample
---@field bytes_per_run number? 0 unless it grows; nil with too few runs

--- For each process, the ends of the runs of its pipeline: the one that goes on for longest, among
--- those with enough runs if any has.
---@param trace warplog.Trace
---@param args table
---@param before table<integer, integer> by process, when its runs stop counting
---@return table<integer, warplog.Samples>
local function sample_runs(trace, args, before)
  local limits = ""
  for process, time in pairs(before) do
    limits = ("%s WHEN %d THEN %d"):format(limits, process, time)
  end
  local limit = limits == "" and "window_to()" or ("CASE process %s ELSE window_to() END"):format(limits)
  local ended, from = "start_ns + duration_ns <= " .. limit, runs.find(trace, args).runs
  local spans = trace:statistics({
    from = from,
    where = ended,
    by = { "process", "pipeline" },
    min = "start_ns AS began",
    max = "start_ns + duration_ns AS ended",
  })
  local chosen, least = {}, nil
  local sql = "SELECT * FROM %s WHERE process NOT NULL ORDER BY count >= %d DESC, ended - began DESC, pipeline"
  for row in trace:rows(sql:format(spans, growth.FEWEST_RUNS)) do
    if not chosen[row.process] then
      row.stride, row.times = 1, {}
      while row.count > row.stride * MOST_SAMPLES do
        row.stride = row.stride * 2
      end
      chosen[row.process], least = row, math.min(least or row.stride, row.stride)
    end
  end
  sql = "SELECT process, pipeline, position, start_ns + duration_ns AS time FROM %s "
    .. "WHERE position %% %d = 0 AND %s ORDER BY 4"
  for run in trace:rows(sql:format(from, least or 1, ended)) do
    local samples = chosen[run.process]
    if samples and samples.pipeline == run.pipeline and run.position % samples.stride == 0 then
      samples.times[#samples.times + 1] = run.time
    end
  end
  return chosen
end

--- Whether each quarter's lowest value is above the one before it, and above all of the quarter
--- before that. A step, a plateau and noise all fail this.
---@param values integer[]
---@param first integer
---@return boolean
local function rises(values, first)
  local lowest, highest = {}, {}
  for index = first, #values do
    local part, value = (index - first) * 4 // (#values - first + 1) + 1, values[index]
    lowest[part], highest[part] = math.min(lowest[part] or value, value), math.max(highest[part] or value, value)
  end
  return lowest[1] < lowest[2]
    and lowest[3] > math.max(lowest[2], highest[1])
    and lowest[4] > math.max(lowest[3], highest[2])
end

---@param values integer[]
---@param first integer
---@return boolean
local function never_falls(values, first)
  for index = first + 1, #values do
    if values[index] < values[index - 1] then
      return false
    end
  end
  return true
end

--- The median gain per sample, over stretches short enough that most miss any single step.
---@param values integer[]
---@param first integer
---@return number
local function slope(values, first)
  local lag, gains = (#values - first + 1) // 4, {}
  for index = first + lag, #values do
    gains[#gains + 1] = (values[index] - values[index - lag]) / lag
  end
  table.sort(gains)
  return gains[#gains // 2 + 1]
end

--- Bytes gained per sample, over all samples or else over the later half; 0 if it doesn't grow.
---@param holding warplog.Holding
---@return number
local function gain(holding)
  local levels = holding.levels
  for _, first in ipairs({ 1, #levels >= 2 * FEWEST_FOR_RESIZING and #levels // 2 + 1 or nil }) do
    local only_grows = #levels >= FEWEST_FOR_RESIZING and never_falls(levels, first)
    if rises(levels, first) and (only_grows or (first == 1 and rises(holding.counts, first))) then
      return math.max(slope(levels, first), 0)
    end
  end
  return 0
end

--- Turns changes into levels.
---@param changes integer[]
---@param count integer
---@return integer[]
local function accumulate(changes, count)
  local levels = {}
  for index = 1, count do
    levels[index] = (levels[index - 1] or 0) + (changes[index] or 0)
  end
  return levels
end

---@param changes integer[]
---@param group table
---@param amount integer
local function add_change(changes, group, amount)
  changes[group.first_moment] = (changes[group.first_moment] or 0) + amount
  changes[group.last_moment + 1] = (changes[group.last_moment + 1] or 0) - amount
end

--- By arena id: its `samples` (nil where its process has no runs), and its `owners` by name.
---@param trace warplog.Trace
---@param args table with the values of `runs.params`, `owners.by` and `owners.depth`
---@param list warplog.Arena[]
---@param before? table<integer, integer> by process, when its runs stop counting
---@return table<integer, { samples: warplog.Samples?, owners: table<string, warplog.Holding> }>
function growth.measure(trace, args, list, before)
  local by_process, found, live_at = sample_runs(trace, args, before or {}), {}, {}
  for _, arena in ipairs(list) do
    local samples = by_process[arena.process]
    found[arena.arena], live_at[arena.arena] = { samples = samples, owners = {} }, samples and samples.times or {}
  end
  local keys = { "arena", "first_moment", "last_moment", "remains" }
  for name, group in owners.groups(trace, args, trace:blocks({ live_at = live_at }), keys, { "bytes" }) do
    local held = found[group.arena].owners
    local holding = held[name] or { name = name, bytes = 0, blocks = 0, levels = {}, counts = {} }
    held[name] = holding
    if group.remains == 1 then
      holding.bytes, holding.blocks = holding.bytes + group.bytes, holding.blocks + group.count
    end
    if group.first_moment then
      add_change(holding.levels, group, group.bytes)
      add_change(holding.counts, group, group.count)
    end
  end
  for id, arena in pairs(found) do
    local count = #live_at[id]
    for _, holding in pairs(count >= growth.FEWEST_RUNS and arena.owners or {}) do
      holding.levels, holding.counts = accumulate(holding.levels, count), accumulate(holding.counts, count)
      holding.bytes_per_run = gain(holding) / arena.samples.stride
    end
  end
  return found
end

return growth
