-- Carries figures from each trace of `warplog diff` to its second half, and pairs them there. All
-- figures of a report's row travel as one part, since each part has to be stored and sorted.
local change = require("host.change")
local groups = require("warplog.groups")
local rows = require("warplog.rows")

local pairing = {}

-- A figure's amount, standard error, weight and type. NaN stands for null.
local FIGURE, NULL = "ddds2", 0 / 0

--- A function that gives the `figures` of a part, whose row is named by `source`, `member` and `text`.
---@param report table
---@param columns warplog.Column[]
---@return fun(row: table): string
function pairing.packer(report, columns)
  local measures, packed = {}, {}
  for index, column in ipairs(columns) do
    measures[index] = change.measurer(report, column)
  end
  return function(row)
    for index = 1, #columns do
      local amount, standard_error, weight = row[columns[index].name], measures[index](row)
      amount = type(amount) == "number" and amount or NULL
      packed[index] = FIGURE:pack(amount, standard_error or NULL, weight, rows.type(columns[index], row))
    end
    return table.concat(packed)
  end
end

--- Takes the next figure from each of one side's parts, and pools them.
---@param group table[]
---@param is_before integer
---@return number? mean
---@return number? error
---@return number weight infinite if the side lacks the row
---@return string type
local function pool(group, is_before)
  local count, sum, squares, error_count, errors, least_weight, last_type = 0, 0, 0, 0, 0, math.huge, ""
  for index = 1, #group do
    local part = group[index]
    if part.is_before == is_before then
      local amount, standard_error, weight, type, at = FIGURE:unpack(part.figures, part.at)
      if amount == amount then
        count, sum, squares = count + 1, sum + amount, squares + amount * amount
      end
      if standard_error == standard_error then
        error_count, errors = error_count + 1, errors + standard_error
      end
      least_weight, last_type = weight < least_weight and weight or least_weight, type > last_type and type or last_type
      part.at = at
    end
  end
  local mean = count > 0 and sum / count or nil
  local scatter = mean and squares / count - mean * mean
  local mean_error = error_count > 0 and errors / error_count or 0
  return mean, change.pooled_error(mean_error, scatter, count), least_weight, last_type
end

local PARTS = [[
SELECT source, member, text, pipeline, figures, 1 AS at, %s AS is_before FROM parts WHERE kind = 'figure'
ORDER BY source, member, text, trace_number]]

--- Calls `visit` with each figure that either side has. Of a report that was cut short, only the
--- rows on both sides count.
---@param parts warplog.Database
---@param is_before string a condition on `trace_number`
---@param compared table<string, warplog.Column[]> the columns that were packed, by report
---@param visit fun(row: table, weight_before: number) gets the same table each time
function pairing.each(parts, is_before, compared, visit)
  local row, is_cut = {}, {}
  for cut in parts:rows("SELECT source FROM parts WHERE kind = 'cut'") do
    is_cut[cut.source] = true
  end
  groups(parts, PARTS:format(is_before), { "source", "member", "text" }, function(group)
    local first = group[1]
    row.report, row.pipeline = first.source, first.pipeline
    row.name = first.member == "" and first.text or first.member .. ": " .. first.text
    row.is_new, row.is_gone = first.is_before == 0, group[#group].is_before == 1
    if is_cut[first.source] and (row.is_new or row.is_gone) then
      return
    end
    for position, column in ipairs(compared[first.source]) do
      local weight_before, weight_after, type_before, type_after
      row.before, row.error_before, weight_before, type_before = pool(group, 1)
      row.after, row.error_after, weight_after, type_after = pool(group, 0)
      if row.before or row.after then
        row.figure, row.position, row.better = column.name, position, column.better
        row.type = type_before > type_after and type_before or type_after
        row.scaling = column.additive and "additive"
          or (column.count or column.type == "ratio" or column.type == "rate") and "none"
          or nil
        row.weight = math.min(weight_before, weight_after)
        visit(row, weight_before)
      end
    end
  end)
end

return pairing
