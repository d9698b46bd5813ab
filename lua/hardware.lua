local paired = require("warplog.paired")
local tracks = require("warplog.tracks")

-- Each figure that is a ratio of sums, with its part and its whole in hardware_rows.
local RATIOS = {
  { "simd_utilization", "active_lanes", "issued_lanes" },
  { "memory_bandwidth_utilization", "dram_moved", "dram_possible" },
  { "cache_efficiency", "l2_hits", "l2_lookups" },
  { "sm_activity", "sm_active", "sm_elapsed" },
  { "joules", "joules", "duration_ns" },
  { "instructions", "instructions", "duration_ns" },
}

-- Sources measure in units of their own and may cover the same time, so each figure takes only one:
-- the hardware's counters where it has them, else the source that sampled for longest.
local SOURCES = [[
SELECT f.*, n.text AS source FROM %s f LEFT JOIN names n ON n.id = f.name
ORDER BY n.text IS NOT 'PM sampling', sampled_ns DESC, n.text]]

---@param trace warplog.Trace
---@return string sums by device and source
local function sample_sums(trace)
  local sums = { "duration_ns AS sampled_ns", table.unpack(paired(RATIOS)) }
  return trace:statistics({ from = "hardware_rows", by = { tracks.named(trace, "device"), "name" }, sum = sums })
end

---@param row table
---@param sums table of one source
local function add_source(row, sums)
  row.samples = (row.samples or 0) + sums.count
  for index, ratio in ipairs(RATIOS) do
    local figure, part, whole = ratio[1], sums["part_" .. index], sums["whole_" .. index]
    local is_total = figure == ratio[2]
    if row[figure] == nil and part and (is_total or whole > 0) then
      row[figure], row.origins[figure] = is_total and part or part / whole, sums.source or "unnamed"
      if figure == "joules" and whole > 0 then
        row.mean_watts = part * 1e9 / whole
      end
    end
  end
end

--- The figures, grouped by the text that each has in `texts`: "a, b: text; c: other".
---@param figures string[]
---@param texts table<string, string>
---@return string?
local function describe(figures, texts)
  local groups, order = {}, {}
  for _, figure in ipairs(figures) do
    local text = texts[figure]
    if text then
      order[#order + 1] = not groups[text] and text or nil
      groups[text] = groups[text] and groups[text] .. ", " .. figure or figure
    end
  end
  for index, text in ipairs(order) do
    order[index] = groups[text] .. ": " .. text
  end
  return order[1] and table.concat(order, "; ")
end

local SHOWN = {
  "simd_utilization",
  "memory_bandwidth_utilization",
  "cache_efficiency",
  "energy_efficiency",
  "sm_activity",
  "joules",
}

---@param row table
local function finish(row)
  local operations = row.operations and "declared operations" or "thread instructions"
  row.operations = row.operations or row.instructions
  if row.operations and (row.joules or 0) > 0 then
    row.energy_efficiency = row.operations / row.joules
    row.origins.energy_efficiency = ("%s over joules"):format(operations)
  end
  local reasons = {}
  for _, figure in ipairs(SHOWN) do
    reasons[figure] = row[figure] == nil and (row.gaps[figure] or "no source gave it") or nil
  end
  row.sources, row.missing = describe(SHOWN, row.origins), describe(SHOWN, reasons)
end

---@param name string
---@param help string
---@return warplog.Column
local function ratio(name, help)
  return { name = name, type = "ratio", better = "higher", help = help }
end

---@type warplog.Report
return {
  summary = "How well each GPU used its lanes, memory, cache and energy",
  description = "Each figure is a ratio of sums over the samples of one source. One that was not measured is null.",
  headline = {
    columns = { "sm_activity", "simd_utilization", "memory_bandwidth_utilization", "cache_efficiency", "mean_watts" },
    rows = 2,
    order = 50,
    when = "SELECT EXISTS (SELECT 1 FROM main.hardware_rows)",
  },
  columns = {
    { name = "device", type = "integer", key = true, help = "GPU number" },
    ratio("simd_utilization", "Active lanes over issued lanes"),
    ratio("memory_bandwidth_utilization", "DRAM bytes moved over bytes possible"),
    ratio("cache_efficiency", "L2 hits over L2 lookups"),
    { name = "energy_efficiency", type = "number", unit = "op/J", better = "higher", help = "Operations per joule" },
    ratio("sm_activity", "Part of the SMs' cycles with a warp active"),
    { name = "joules", type = "number", unit = "J", better = "lower", additive = true, help = "Of the whole GPU" },
    { name = "mean_watts", type = "number", unit = "W", help = "Joules over the time they were measured in" },
    {
      name = "operations",
      type = "number",
      additive = true,
      detail = true,
      help = "Those that the program declared, else thread instructions",
    },
    { name = "samples", type = "integer", additive = true, detail = true, help = "Samples of all sources" },
    { name = "sources", type = "text", prose = true, help = "Where each figure came from" },
    { name = "missing", type = "text", prose = true, help = "Why each other figure is null" },
  },
  run = function(trace, _, out)
    local rows, of_device = {}, {}
    local function row_of(device)
      local key = device or "host"
      if not of_device[key] then
        of_device[key] = { device = device, origins = {}, gaps = {} }
        rows[#rows + 1] = of_device[key]
      end
      return of_device[key]
    end
    for sums in trace:rows(SOURCES:format(sample_sums(trace))) do
      add_source(row_of(sums.device), sums)
    end
    local declared = trace:statistics({ from = "work_rows", by = tracks.named(trace, "device"), sum = "operations" })
    for work in trace:rows("SELECT device, operations FROM " .. declared) do
      row_of(work.device).operations = work.operations
    end
    for gap in trace:rows("SELECT device, figure, min(reason) AS reason FROM hardware_gaps GROUP BY 1, 2") do
      row_of(gap.device).gaps[gap.figure or ""] = gap.reason
    end
    table.sort(rows, function(left, right)
      return (left.device or -1) < (right.device or -1)
    end)
    for _, row in ipairs(rows) do
      finish(row)
      out:row(row)
    end
  end,
}
