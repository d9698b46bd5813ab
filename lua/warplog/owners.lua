-- Who a block belongs to: its tag, the stage that allocated it, or its call stack.
--
--   for name, group in owners.groups(trace, args, replay:live(), { "arena" }, { "bytes" }) do
local cache = require("warplog.cache")
local concat = require("warplog.concat")
local names = require("warplog.names")
local tracks = require("warplog.tracks")

local owners = {}

---@type warplog.Param
owners.by = {
  name = "by",
  type = "text",
  choices = { "tag", "stage", "stack" },
  help = "Who owns a block (default tag, and the innermost frame for a block with none)",
}

---@type warplog.Param
owners.depth = {
  name = "depth",
  type = "integer",
  help = "Frames that tell stacks apart; implies --by stack (default 3)",
}

local text_of = cache(function(trace, id)
  return id and trace:value("SELECT text FROM names WHERE id = ?", { id })
end)

--- The tag of a block or a request, and failing that its innermost frame.
---@param trace warplog.Trace
---@param block table
---@return string?
function owners.tag(trace, block)
  return text_of(trace, block.tag) or (text_of(trace, block.stack) or ""):match("^[^\n]+")
end

--- Adds `stage` to each point: the id of the name of the innermost stage around it on its thread,
--- or of the innermost range where the program marks no stages. A point that is in none, and whose
--- thread is unknown or marks nothing, takes what its process is in.
---@param trace warplog.Trace
---@param args table with `exact_names`
---@param points table an input whose rows have `track` and `start_ns`, and whose `keep` lists plain columns
---@return string relation
function owners.add_stages(trace, args, points)
  local marked = tracks.kind_in("stage", "async_stage")
  local is_stage = tracks.any(trace, marked) and marked or tracks.kind_in("range")
  local function around(by)
    local stage = names.folding(trace, args).id("name") .. " AS stage"
    local where = tracks.column(trace, is_stage)
    return { from = "range_rows", history = true, where = where, by = by, tie = "depth", keep = stage }
  end
  local lane, process = tracks.lane(trace) .. " AS lane", tracks.named(trace, "process")
  local is_silent = tracks.column(trace, ("NOT max(%s) OVER (PARTITION BY process, thread)"):format(is_stage))
  local kept = points.keep or {}
  points.by, points.keep = lane, { "track", table.unpack(kept) }
  local ranges, own = trace:nest(around(lane), points)
  local others, borrowed = trace:nest(around(process), { from = own, where = is_silent, by = process, keep = kept })
  local keep = { "start_ns", "range_stage AS stage", table.unpack(kept) }
  local all = trace:gather({ from = own, where = "NOT " .. is_silent, keep = keep }, { from = borrowed, keep = keep })
  trace:drop(ranges, own, others, borrowed)
  return all
end

--- The name of a stage that `add_stages` found.
---@param trace warplog.Trace
---@param args table
---@param id integer?
---@return string?
function owners.stage(trace, args, id)
  local text = text_of(trace, id)
  return text and not args.exact_names and trace:value("SELECT fold_name(?)", { text }) or text
end

---@param stack string a frame per line, innermost first
---@param depth integer
---@return string
local function innermost_frames(stack, depth)
  local frames = {}
  for frame in stack:gmatch("[^\n]+") do
    frames[#frames + 1] = #frames < depth and frame or nil
  end
  return table.concat(frames, " < ")
end

---@param trace warplog.Trace
---@param args table
---@param by string
---@param group table
---@return string
local function name_of(trace, args, by, group)
  if group.inherited == 1 then
    return "(older than the history)"
  elseif by == "stage" then
    return owners.stage(trace, args, group.stage) or "(outside any stage)"
  end
  local stack = by == "stack" and text_of(trace, group.stack)
  return stack and innermost_frames(stack, args.depth or 3) or owners.tag(trace, group) or "(untagged)"
end

--- Iterates over groups of blocks, giving the owner's name and a row with `count`, the columns in
--- `keys` and the sums of those in `sums`. Several groups can have one name.
---@param trace warplog.Trace
---@param args table with the values of `owners.by` and `owners.depth`
---@param blocks string a relation of blocks, which is used up
---@param keys string[]
---@param sums string[]
---@return fun(): string?, table
function owners.groups(trace, args, blocks, keys, sums)
  local by = args.by or (args.depth and "stack" or "tag")
  if args.depth and (args.depth < 1 or by ~= "stack") then
    error("--depth counts frames from 1, and goes with --by stack", 0)
  end
  local group_by = { "inherited", table.unpack(keys) }
  if by == "stage" then
    local staged = owners.add_stages(trace, args, { from = blocks, keep = concat(group_by, sums) })
    trace:drop(blocks)
    blocks, group_by = staged, { "stage", table.unpack(group_by) }
  else
    group_by = { "tag", "stack", table.unpack(group_by) }
  end
  local next_group = trace:rows("SELECT * FROM " .. trace:statistics({ from = blocks, by = group_by, sum = sums }))
  trace:drop(blocks)
  return function()
    local group = next_group()
    return group and name_of(trace, args, by, group), group or {}
  end
end

--- Orders rows by some figures, largest first, and then by `name` and `order`.
---@param rows table[]
---@param ... string the figures
function owners.sort(rows, ...)
  local figures = { ... }
  table.sort(rows, function(left, right)
    for _, figure in ipairs(figures) do
      if (left[figure] or 0) ~= (right[figure] or 0) then
        return (left[figure] or 0) > (right[figure] or 0)
      end
    end
    return left.name < right.name or (left.name == right.name and (left.order or 0) < (right.order or 0))
  end)
end

return owners
