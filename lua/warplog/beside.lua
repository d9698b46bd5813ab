-- Puts relations with a row per key side by side, as SQL.
--
--   trace:rows(beside(times, { "name" }, { { sizes, "total AS bytes" } }))

--- Each of `others` is a relation and then its columns. One whose relation is false gives nulls.
---@param base string
---@param keys string[] may be null
---@param others table[]
---@return string
return function(base, keys, others)
  local selected, from = { "base.*" }, { base .. " base" }
  for index, other in ipairs(others) do
    local alias, matches = "other_" .. index, {}
    for place = 2, #other do
      selected[#selected + 1] = other[1] and alias .. "." .. other[place] or "NULL AS " .. other[place]:match("[%w_]+$")
    end
    for place, key in ipairs(keys) do
      matches[place] = ("%s.%s IS base.%s"):format(alias, key, key)
    end
    -- The LIMIT makes SQLite copy the rows, which it can then index.
    from[#from + 1] = other[1]
        and ("(SELECT * FROM %s LIMIT -1) %s ON %s"):format(other[1], alias, table.concat(matches, " AND "))
      or nil
  end
  return ("SELECT %s FROM %s"):format(table.concat(selected, ", "), table.concat(from, " LEFT JOIN "))
end
