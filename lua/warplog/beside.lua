-- Puts relations with a row per key side by side, in a new relation.
--
--   local both = beside(trace, times, { "name" }, { { sizes, "total AS bytes" } })
local concat = require("warplog.concat")

--- The relation's columns, and its keys in a form that is never null, since a null matches nothing.
---@param trace warplog.Trace
---@param relation string
---@param keys string[]
---@return string[] columns
---@return string[] by
local function describe(trace, relation, keys)
  local columns, types, by = {}, {}, {}
  for column in trace:rows("SELECT name, type FROM pragma_table_info(?)", { relation }) do
    columns[#columns + 1], types[column.name] = column.name, column.type
  end
  for index, key in ipairs(keys) do
    local form = types[key] == "TEXT" and "CAST(quote(%s) AS TEXT)" or "coalesce(%s, -9223372036854775807)"
    by[index] = ("%s AS key_%d"):format(form:format(key), index)
  end
  return columns, by
end

--- Each of `others` is a relation and then its columns. One whose relation is false gives nulls.
---@param trace warplog.Trace
---@param base string
---@param keys string[] whole numbers or texts, which may be null
---@param others table[]
---@return string
return function(trace, base, keys, others)
  local keep, by = describe(trace, base, keys)
  local joined, absent, made = base, {}, {}
  for _, other in ipairs(others) do
    local added = { table.unpack(other, 2) }
    if other[1] then
      joined = trace:join({ from = joined, by = by, keep = keep }, { from = other[1], by = by, keep = added })
      trace:drop(table.unpack(made))
      made = { joined }
    end
    for _, column in ipairs(added) do
      local name = column:match("[%w_]+$")
      table.insert(other[1] and keep or absent, other[1] and name or "NULL AS " .. name)
    end
  end
  local all = trace:gather({ from = joined, keep = concat(keep, absent) })
  trace:drop(table.unpack(made))
  return all
end
