-- Why a request failed, from the figures at that moment (docs/memory.md). Where several causes
-- would each explain it, the one that costs the most bytes is named.
local units = require("warplog.units")

local verdicts = {}

---@class warplog.Failure
---@field bytes integer? the request
---@field live_bytes integer
---@field capacity integer?
---@field free_bytes integer? in the arena
---@field largest_free integer? where the layout is known
---@field outside_free integer? in the arena's parent or on its device
---@field elsewhere_bytes integer? held there by others
---@field own_bytes integer held there by the arena
---@field holder string? the largest of those others
---@field leaked_bytes integer?
---@field leaker warplog.Holding? the owner that grows fastest
---@field shows_blocks boolean
---@field is_device_heap boolean it has no size of its own, and takes each block from the device
---@field is_partial boolean
---@field hides_a_pool boolean its blocks are likely to be a caching allocator's segments

---@param bytes number?
---@return string
local function size(bytes)
  return units.format(bytes, "bytes")
end

---@param facts warplog.Failure
---@return string
local function situation(facts)
  local parts = { ("%s live"):format(size(facts.live_bytes)) }
  parts[1] = facts.shows_blocks and parts[1] or nil
  parts[#parts + 1] = facts.free_bytes and ("%s free of %s"):format(size(facts.free_bytes), size(facts.capacity))
    or facts.capacity and ("%s reserved"):format(size(facts.capacity))
  parts[#parts + 1] = facts.outside_free and ("%s free outside the arena"):format(size(facts.outside_free))
  local wanted = facts.bytes and ("Wanted %s"):format(size(facts.bytes)) or "Wanted an unknown size"
  return parts[1] and ("%s with %s."):format(wanted, table.concat(parts, ", ")) or wanted .. "."
end

--- The leak or the other holders, whichever is larger, if it covers `needed`.
---@param facts warplog.Failure
---@param needed integer
---@param may_blame_others boolean
---@return string? verdict
---@return string? reason
local function culprit(facts, needed, may_blame_others)
  local leaked, others = facts.leaked_bytes or 0, may_blame_others and facts.elsewhere_bytes or 0
  -- A context's own overhead is always there, so others count only with a real share.
  if others >= needed and others > leaked and 3 * others >= facts.own_bytes then
    return "held elsewhere", ("Others hold %s, most of all %s."):format(size(others), facts.holder)
  elseif leaked >= needed and facts.leaker then
    local text = "Growth from run to run had taken %s; '%s' gains %s a run."
    return "leaking", text:format(size(leaked), facts.leaker.name, size(facts.leaker.bytes_per_run))
  end
end

--- Why the trace can't show what was in the way, if it can't.
---@param facts warplog.Failure
---@param bytes integer
---@param is_short boolean
---@return string?
local function blindness(facts, bytes, is_short)
  if facts.hides_a_pool then
    return "A caching allocator's blocks don't show here; for PyTorch, record with --torch-memory."
  elseif not facts.shows_blocks then
    return "The arena logs no blocks, so what filled it is unknown."
  elseif not facts.free_bytes and not facts.outside_free and not facts.is_device_heap then
    return "The arena never said how much it has."
  elseif is_short then
    return nil
  elseif facts.is_partial then
    return "Blocks older than the trace may be in the way."
  elseif not facts.largest_free then
    return "That is enough, but the allocator doesn't show its layout."
  elseif facts.largest_free >= bytes then
    local text = "A hole of %s was free, so something unseen was in the way: alignment, size classes or streams."
    return text:format(size(facts.largest_free))
  end
end

---@param facts warplog.Failure
---@return string verdict
---@return string reason
local function decide(facts)
  local bytes, free, outside = facts.bytes or 0, facts.shows_blocks and facts.free_bytes or 0, facts.outside_free
  -- With room outside, an arena that stayed as it was has a limit of its own.
  local could_grow = outside and outside >= bytes and facts.capacity
  local shortfall = bytes - free - (not could_grow and outside or 0)
  local needed = shortfall > 0 and shortfall or free < bytes and bytes - free or math.max(free + 1, bytes)
  local is_squeezed = outside and outside < bytes or (not outside and free < bytes)
  local verdict, reason = culprit(facts, needed, is_squeezed)
  local unknown = not verdict and blindness(facts, bytes, shortfall > 0)
  if verdict and reason then
    return verdict, reason
  elseif unknown then
    return "blocks not visible", unknown
  elseif shortfall > 0 then
    local is_measured = facts.free_bytes or outside
    return "full", is_measured and ("It was %s short."):format(size(shortfall)) or "The device had less than that left."
  end
  return "fragmented", ("The largest hole was %s."):format(size(facts.largest_free))
end

--- The verdict, and the sentences that give its numbers.
---@param facts warplog.Failure
---@param retried_after integer? nanoseconds until a retry succeeded
---@return string
---@return string
function verdicts.judge(facts, retried_after)
  if retried_after then
    local wait = units.format(retried_after, "duration")
    return "recovered", ("%s A retry succeeded %s later."):format(situation(facts), wait)
  end
  local verdict, reason = decide(facts)
  local parts = { situation(facts), reason }
  if verdict ~= "leaking" and facts.leaker then
    parts[#parts + 1] = ("Also, '%s' gains %s a run."):format(facts.leaker.name, size(facts.leaker.bytes_per_run))
  end
  if verdict == "full" and (facts.elsewhere_bytes or 0) >= (facts.bytes or 0) and facts.holder then
    parts[#parts + 1] = ("Others hold %s."):format(size(facts.elsewhere_bytes))
  end
  return verdict, table.concat(parts, " ")
end

--- What would have to move for a fragmented request to fit.
---@param stretch warplog.Stretch?
---@param tags string[] of the first blocks in it
---@return string
function verdicts.remedy(stretch, tags)
  if not stretch then
    return "No segment is large enough, so moving blocks would help only if it let segments be released."
  end
  return ("The stretch at 0x%x has the fewest blocks in the way: %d, of %s%s, which %s elsewhere."):format(
    stretch.address,
    stretch.blocks,
    size(stretch.bytes),
    tags[1] and (" (%s)"):format(table.concat(tags, ", ")) or "",
    stretch.fits_elsewhere and "would fit" or "would not fit"
  )
end

return verdicts
