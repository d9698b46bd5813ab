---@meta warplog.units
local units = {}

--- Reads text such as "5ms", "4GiB" or "2%".
---@param text string
---@param type warplog.Type
---@return any value nil where it can't be read
---@return string? problem
function units.parse(text, type) end

--- Writes a figure for people, such as "1.25 ms".
---@param figure any
---@param type warplog.Type
---@param unit? string
---@return string
function units.format(figure, type, unit) end

return units
