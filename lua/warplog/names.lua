-- Folds names that differ only in a counter, such as ProfilerStep#12, into one.
--
--   local folded = names.folding(trace, args)
--   statistics.rows(trace, { from = "range_rows", by = folded.id("name") .. " AS name" },
--     folded.text("text"))
local cache = require("warplog.cache")

local names = {}

---@type warplog.Param
names.param = {
  name = "exact_names",
  type = "boolean",
  default = false,
  help = "Keep apart names that differ only in a counter, such as ProfilerStep#12",
}

---@class warplog.Folding
---@field id fun(sql: string): string SQL for the id that stands for a name's id and all like it
---@field text fun(sql: string): string SQL for the folded form of a name's text

---@param name? string
---@return fun(sql: string): string
local function call(name)
  return function(sql)
    return name and ("%s(%s)"):format(name, sql) or sql
  end
end

local folded_ids = cache(function(trace)
  if not trace:value("SELECT 1 FROM names WHERE text <> fold_name(text)") then
    return nil
  end
  local texts = trace:gather({ from = "names", keep = { "id", "CAST(fold_name(text) AS TEXT) AS folded" } })
  local matched = trace:join(
    { from = texts, by = "folded", keep = "id" },
    { from = texts, by = "folded", keep = "id AS chosen" }
  )
  local lookup = trace:lookup({ from = matched, by = "id", value = "chosen" })
  trace:drop(texts, matched)
  return lookup
end)

---@param trace warplog.Trace
---@param args table with `exact_names`
---@return warplog.Folding
function names.folding(trace, args)
  local lookup = not args.exact_names and folded_ids(trace) or nil
  return { id = call(lookup), text = call(lookup and "fold_name") }
end

--- A function for SQL that gives 1 for the id of a name whose `text` meets a condition, else null.
---@type fun(trace: warplog.Trace, condition: string): string
names.where = cache(function(trace, condition)
  return trace:lookup({ from = "names", where = condition, by = "id", value = "1" })
end)

return names
