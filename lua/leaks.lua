local arenas = require("warplog.arenas")
local growth = require("warplog.growth")
local owners = require("warplog.owners")
local runs = require("warplog.runs")

local TOO_FEW = "With %d finished run%s it can't tell growth from what is allocated once; that takes %d."

--- Takes out what is lent to an arena inside, whose own rows tell of it.
---@param trace warplog.Trace
---@param args table
---@param found table as `growth.measure` gives
---@param ids integer[]
local function leave_out_lent(trace, args, found, ids)
  if #ids < 2 or not next(arenas.parents(trace)) then
    return
  end
  local replay <close> = trace:replay({ fragmentation = false })
  replay:advance()
  local live = replay:live({ arenas = ids })
  for name, group in owners.groups(trace, args, live, { "arena" }, { "bytes", "own_bytes", "is_own" }) do
    local held = found[group.arena].owners
    local holding = held[name]
    if holding and group.own_bytes < group.bytes then
      holding.bytes = holding.bytes - group.bytes + group.own_bytes
      holding.blocks = holding.blocks - group.count + group.is_own
      held[name] = holding.blocks > 0 and holding or nil
    end
  end
end

---@param args table
---@param list warplog.Arena[]
---@param found table
---@return table[]
local function to_rows(args, list, found)
  local rows = {}
  for order, arena in ipairs(list) do
    local samples = found[arena.arena].samples
    for _, row in pairs(found[arena.arena].owners) do
      local grows = (row.bytes_per_run or 0) > 0
      row.verdict = grows and "growing" or row.bytes_per_run and "steady" or "can't tell"
      row.grown_bytes = row.bytes_per_run and row.levels[#row.levels] - row.levels[1]
      row.arena, row.device, row.process, row.order = arena.name, arena.device, arena.process, order
      row.runs = samples and samples.count or 0
      rows[#rows + 1] = (grows or (row.blocks > 0 and not args.growing)) and row or nil
    end
  end
  return rows
end

---@param trace warplog.Trace
---@param args table
---@param list warplog.Arena[]
---@param found table
---@param out warplog.Output
local function explain(trace, args, list, found, out)
  out:note(runs.find(trace, args).rule)
  for _, arena in ipairs(list) do
    local samples = found[arena.arena].samples
    local count = samples and samples.count or 0
    local text = count >= growth.FEWEST_RUNS
        and ("Compared the ends of %d runs of '%s'."):format(count, owners.stage(trace, args, samples.pipeline))
      or TOO_FEW:format(count, count == 1 and "" or "s", growth.FEWEST_RUNS)
    out:note(text)
    arenas.warn(arena, out)
  end
end

---@type warplog.Report
return {
  summary = "What is live at the end, and what grows from one run to the next",
  description = "An owner is growing when what it holds at the end of a run keeps rising. Memory that "
    .. "is allocated once, levels off or only varies is steady.",
  params = {
    { name = "growing", type = "boolean", default = false, help = "List only the owners that grow" },
    owners.by,
    owners.depth,
    arenas.param,
    table.unpack(runs.params),
  },
  headline = {
    columns = { "bytes_per_run", "bytes", "blocks" },
    order = 6,
    args = { growing = true },
    when = "SELECT EXISTS (SELECT 1 FROM arenas) AND EXISTS (SELECT 1 FROM range_rows LIMIT 1 OFFSET 3)",
  },
  columns = {
    { name = "name", type = "text", key = true, help = "The owner: a tag, a stage or call frames" },
    { name = "verdict", type = "text", help = "growing, steady, or with too few runs can't tell" },
    { name = "bytes_per_run", type = "bytes", better = "lower", help = "Typical gain per run; 0 if steady" },
    { name = "bytes", type = "bytes", better = "lower", help = "Live at the end" },
    { name = "blocks", type = "integer", better = "lower", help = "Blocks live at the end" },
    { name = "arena", type = "text", key = true, help = "The arena of those blocks" },
    { name = "grown_bytes", type = "bytes", detail = true, help = "From the first run compared to the last" },
    { name = "runs", type = "integer", detail = true, help = "Finished runs of the pipeline" },
    arenas.device,
    arenas.process,
  },
  run = function(trace, args, out)
    local list, _, ids = arenas.choose(trace, args)
    if #list == 0 then
      return
    end
    local found = growth.measure(trace, args, list)
    local rows = to_rows(args, list, found)
    if #rows > 0 then
      leave_out_lent(trace, args, found, ids)
      rows = to_rows(args, list, found)
    end
    owners.sort(rows, "bytes_per_run", "bytes")
    for _, row in ipairs(rows) do
      out:row(row)
    end
    explain(trace, args, list, found, out)
  end,
}
