-- What came of each failed request: whether a retry succeeded, and whether it was made on behalf of
-- a pool inside the arena. Failures are numbered in the order in which replay meets them.
local failures = {}

local PATIENCE = 8 -- other requests of a thread that may come before its retry
local ROUNDING = 512 -- by which the very next request may be larger, and still be the retry
local SOON = 1000000000 -- nanoseconds within which a pool passes on its parent's refusal

---@class warplog.Outcomes
---@field retried table<integer, integer> by failure, when its retry succeeded
---@field asked_for table<integer, table> by failure, the pool's own failed request and its `number`
---@field first table<integer, integer> by process, the time of the first that was not recovered
---@field last table<integer, integer> and of the last

---@param attempt table
---@param event warplog.ArenaEvent
---@return boolean
local function repeats(attempt, event)
  local extra = (event.bytes or -1) - attempt.bytes
  local is_rounded = attempt.passed == 0 and event.action == "alloc" and extra > 0 and extra < ROUNDING
  return (extra == 0 or is_rounded or (event.action == "alloc" and event.detail == attempt.bytes))
    and (not attempt.tag or not event.tag or attempt.tag == event.tag)
end

--- Takes the attempt that the event repeats out of a thread's list, and those that waited too long.
---@param waiting table[]
---@param event warplog.ArenaEvent
---@return table?
local function take_repeated(waiting, event)
  local found
  for index = #waiting, 1, -1 do
    local attempt = waiting[index]
    found = found or (repeats(attempt, event) and attempt or nil)
    attempt.passed = attempt.passed + 1
    if attempt == found or attempt.passed > PATIENCE then
      table.remove(waiting, index)
    end
  end
  return found
end

--- Ties the parent's latest attempt, if it is recent, to the failure of a pool inside it.
---@param outcomes warplog.Outcomes
---@param refused table?
---@param event table
local function pass_on(outcomes, refused, event)
  if refused and not refused.is_claimed and (event.start_ns or 0) - refused.time <= SOON then
    refused.is_claimed = true
    for _, number in ipairs(refused) do
      outcomes.asked_for[number] = not outcomes.retried[number] and event or nil
    end
  end
end

---@param trace warplog.Trace
---@param parents table<integer, integer>
---@return warplog.Outcomes
function failures.follow(trace, parents)
  local outcomes = { retried = {}, asked_for = {}, first = {}, last = {} }
  local waiting, latest, times, processes = {}, {}, {}, {}
  local replay <close> = trace:replay({ fragmentation = false })
  local event = replay:next("fail") --[[@as table?]]
  while event do
    local key = ("%d %s"):format(event.arena, event.thread)
    local own = waiting[key] or {}
    local attempt = take_repeated(own, event)
    if event.action == "fail" then
      event.number = #times + 1
      times[event.number], processes[event.number] = event.start_ns or 0, event.selected and event.process or false
      attempt = attempt or { bytes = event.bytes or -2, tag = event.tag }
      attempt[#attempt + 1], attempt.passed, attempt.time = event.number, 0, times[event.number]
      own[#own + 1], latest[event.arena] = attempt, attempt
      pass_on(outcomes, latest[parents[event.arena]], event)
    elseif attempt then
      for _, number in ipairs(attempt) do
        outcomes.retried[number] = event.start_ns or 0
      end
    end
    waiting[key] = own[1] and own or nil
    event = replay:next("fail", next(waiting) and "alloc" or "fail")
  end
  for number = #times, 1, -1 do
    local asked, process = outcomes.asked_for[number], processes[number]
    outcomes.retried[number] = outcomes.retried[number] or (asked and outcomes.retried[asked.number])
    if process and not outcomes.retried[number] then
      outcomes.first[process], outcomes.last[process] = times[number], outcomes.last[process] or times[number]
    end
  end
  return outcomes
end

return failures
