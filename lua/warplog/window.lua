-- Conditions for inputs that are read with `history`, and so see no time filter. Each is nil where
-- it would choose every row, which keeps operators on their fast path.
local window = {}

--- Chooses the rows that the time filters choose.
---@param trace warplog.Trace
---@param start? string
---@return string?
function window.starts(trace, start)
  return trace:filters().timed and ("in_window(%s)"):format(start or "start_ns") or nil
end

--- Chooses the rows that touch the time from `first` to `last`, whatever the filters.
---@param first integer
---@param last integer
---@return string
function window.overlaps(first, last)
  return ("start_ns <= %d AND (duration_ns IS NULL OR start_ns + duration_ns >= %d)"):format(last, first)
end

--- Chooses the rows that reach into the window, or lie between it and `last`.
---@param trace warplog.Trace
---@param last? integer the window's end, unless given
---@return string?
function window.reaches(trace, last)
  if not trace:filters().timed then
    return nil
  end
  return window.overlaps(trace:value("SELECT window_from()"), last or trace:value("SELECT window_to()"))
end

--- The same, up to the end of the last range that starts in the window.
---@param trace warplog.Trace
---@return string?
function window.reaches_ranges(trace)
  local last = "SELECT max(max(start_ns + duration_ns), window_to()) FROM range_rows"
  return trace:filters().timed and window.reaches(trace, trace:value(last)) or nil
end

--- Joins conditions, of which any may be nil.
---@param ... string?
---@return string?
function window.all(...)
  local joined
  for index = 1, select("#", ...) do
    local condition = select(index, ...)
    joined = joined and condition and ("(%s) AND (%s)"):format(joined, condition) or joined or condition
  end
  return joined
end

return window
