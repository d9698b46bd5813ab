-- Lets the reports of one command, as in the summary, share what they work out from a trace.
--
--   local busy = cache(function(trace, device) return trace:union({ … }) end)
local NIL, RESULTS = {}, {}

--- A function that calls `make` once for each trace and set of arguments.
---@generic F: function
---@param make F
---@return F
return function(make)
  local known = setmetatable({}, { __mode = "k" })
  return function(...)
    local node = known
    for index = 1, select("#", ...) do
      local argument = select(index, ...)
      local key = argument == nil and NIL or argument
      node[key] = node[key] or {}
      node = node[key]
    end
    node[RESULTS] = node[RESULTS] or table.pack(make(...))
    return table.unpack(node[RESULTS], 1, node[RESULTS].n)
  end
end
