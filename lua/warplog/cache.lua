-- Lets the reports of one command, as in the summary, share what they work out from a trace.
--
--   local busy = cache(function(trace, device) return trace:union({ … }) end)

--- A function that calls `make` once for each trace and set of plain arguments.
---@generic F: function
---@param make F
---@return F
return function(make)
  local known = setmetatable({}, { __mode = "k" })
  return function(trace, ...)
    local key = ("%q"):rep(select("#", ...), ","):format(...)
    known[trace] = known[trace] or {}
    known[trace][key] = known[trace][key] or table.pack(make(trace, ...))
    return table.unpack(known[trace][key], 1, known[trace][key].n)
  end
end
