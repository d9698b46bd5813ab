-- Gives each of many random expressions for which an operator's result differs from SQLite's.
local seed = 1
local function any(list)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return list[seed // 65536 % #list + 1]
end

local INFIXES = { "+", "-", "*", "%", "=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS", "IS NOT", "and", "!=", "|" }
local FORMS = {
  "@ # @",
  "@ # @",
  "@ # @",
  "@ # @ # @",
  "(@)",
  "-(@)",
  "(NOT @)",
  "(NOT @ # @)",
  "(@ NOT NULL)",
  "(@ NOT NULL AND @)",
  "iif(@, @, @)",
  "coalesce(@, @, @)",
  "min(@,@)",
  "max(@, @, @)",
  "LOOKUP(@)",
}

local function expression(depth)
  if depth == 0 then
    return any({ "a", "b", "c", "a", "b", "c", "0", "1", "3", "-2", "NULL" })
  end
  local form = any(FORMS):gsub("#", function()
    return any(INFIXES)
  end)
  return (form:gsub("@", function()
    return expression(any({ 0, depth - 1, depth - 1 }))
  end))
end

local ROWS = [[
WITH few (n) AS (VALUES (NULL), (-3), (0), (1), (2))
SELECT x.n AS a, y.n AS b, z.n AS c FROM few x, few y, few z]]

return {
  columns = { { name = "expression", type = "text" } },
  run = function(trace, _, out)
    local rows = trace:gather({ from = ROWS, keep = { "a", "b", "c" } })
    local lookup = trace:lookup({ from = rows, where = "a <> 1", by = "a", value = "a * a - 4" })
    local function text(value, from, where)
      return trace:value(("SELECT group_concat(quote(%s)) FROM %s WHERE %s"):format(value, from, where))
    end
    for index = 1, 600 do
      local value, where = expression(3):gsub("LOOKUP", lookup), expression(2):gsub("LOOKUP", lookup)
      value, where = index == 1 and "a--1\n" or value, index % 2 == 0 and where or "1"
      local gathered = trace:gather({ from = rows, where = where, keep = value .. " AS value" })
      if text("value", gathered, "1") ~= text(value, rows, where) then
        out:row({ expression = value .. " WHERE " .. where })
      end
      trace:drop(gathered)
    end
  end,
}
