-- The page's sections that are rows of a report. In a list, false stands for null.
local rows = require("warplog.rows")

local tables = {}

local TABLE_ROWS, CHART_ROWS = 200, 2000

--- Shortens a text, keeping both ends.
---@param text any
---@param length? integer
---@return any
function tables.clip(text, length)
  length = length or 300
  if type(text) ~= "string" or #text <= length then
    return text
  end
  local head = text:sub(1, length * 3 // 4):gsub("[\192-\255][\128-\191]*$", "")
  return head .. "…" .. text:sub(-length // 4):gsub("^[\128-\191]+", "")
end

---@param texts string[]
---@param detail number
---@return string[]
local function clip_all(texts, detail)
  local kept = {}
  for index = 1, math.min(#texts, math.ceil(100 * detail)) do
    kept[index] = tables.clip(texts[index], 1000)
  end
  kept[#kept + 1] = #texts > #kept and ("… and %d more"):format(#texts - #kept) or nil
  return kept
end

---@param value any
---@param length integer
---@return any
local function cell(value, length)
  if type(value) == "boolean" then
    return value and "yes" or "no"
  end
  return tables.clip(value, length) or false
end

--- Nil for a report with no rows, unless it was asked for.
---@param trace warplog.Trace
---@param report table
---@param args table
---@param detail number
---@param is_asked_for? boolean
---@return table?
function tables.of_report(trace, report, args, detail, is_asked_for)
  local most = report.chart and report.chart.kind ~= "bar" and CHART_ROWS or TABLE_ROWS
  local found, count, notes = trace:report(report.source, args, math.ceil(most * detail))
  local section = { kind = "table", title = report.name, about = tables.clip(report.summary), count = count }
  section.chart, section.notes, section.columns, section.rows = report.chart, clip_all(notes, detail), {}, {}
  for index, column in ipairs(report.columns) do
    section.columns[index] = { type = tables.clip(rows.type(column, {})) }
    for _, field in ipairs({ "name", "typed_by", "help", "detail", "prose" }) do
      section.columns[index][field] = tables.clip(column[field])
    end
  end
  for index, row in ipairs(found) do
    section.rows[index] = {}
    for position, column in ipairs(report.columns) do
      section.rows[index][position] = cell(row[column.name], column.prose and 1000 or 300)
    end
  end
  return (count > 0 or is_asked_for) and section or nil
end

---@param trace warplog.Trace
---@param args table
---@param detail number
---@return table
function tables.summary(trace, args, detail)
  local found, _, notes = trace:report("summary", args, math.ceil(1000 * detail))
  local section = { kind = "summary", title = "summary", notes = clip_all(notes, detail), rows = {} }
  for index, row in ipairs(found) do
    section.rows[index] = { row.section, cell(row.name, 300), row.figure, cell(row.value, 300), row.type }
  end
  return section
end

---@param warnings string[]
---@param detail number
---@return table?
function tables.warnings(warnings, detail)
  return warnings[1] and { kind = "warnings", title = "warnings", texts = clip_all(warnings, detail) }
end

return tables
