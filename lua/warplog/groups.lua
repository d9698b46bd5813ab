-- Reads sorted rows a group at a time, which costs far less than SQLite's window functions.

--- Calls `visit` with each list of neighbouring rows that agree in all of `keys`.
---@param database warplog.Database
---@param sql string
---@param keys string[]
---@param visit fun(group: table[])
return function(database, sql, keys, visit)
  local group = {}
  for row in database:rows(sql) do
    for index = 1, #keys do
      if group[1] and group[1][keys[index]] ~= row[keys[index]] then
        visit(group)
        group = {}
      end
    end
    group[#group + 1] = row
  end
  if group[1] then
    visit(group)
  end
end
