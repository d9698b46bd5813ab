-- The sums behind ratios. A row that lacks either side of a ratio counts for neither.
local PAIRED = "CAST(iif(%s NOT NULL AND %s NOT NULL, %s, NULL) AS REAL) AS %s_%d"

--- The `sum` list of `trace:statistics` that gives part_1, whole_1, part_2 and so on.
---@param ratios string[][] each has a name, and then the columns of its part and its whole
---@return string[]
return function(ratios)
  local sums = {}
  for index, ratio in ipairs(ratios) do
    local _, part, whole = table.unpack(ratio)
    sums[#sums + 1] = PAIRED:format(part, whole, part, "part", index)
    sums[#sums + 1] = PAIRED:format(part, whole, whole, "whole", index)
  end
  return sums
end
