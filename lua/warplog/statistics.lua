-- What the reports with a row of duration statistics per name have in common.
--
--   columns = statistics.columns("Copy kind", { { name = "bytes", type = "bytes" } }),
--   run = function(trace, _, out)
--     for row in statistics.rows(trace, { from = "copy_rows", sum = "bytes" }) do
--       out:row(row)
--     end
--   end,
local statistics = {}

--- A column of durations, of which less is better.
---@param name string
---@param help string
---@param more? table further fields of the declaration
---@return warplog.Column
function statistics.duration(name, help, more)
  local column = { name = name, type = "duration", better = "lower", help = help }
  for field, value in pairs(more or {}) do
    column[field] = value
  end
  return column
end

--- The columns name, count, total, share, mean, median, p95, p99, min, max and stddev, then `extra`.
---@param name_help string
---@param extra? warplog.Column[]
---@return warplog.Column[]
function statistics.columns(name_help, extra)
  local duration = statistics.duration
  local sampled = { count = "count", spread = "stddev" }
  local columns = {
    { name = "name", type = "text", key = true, help = name_help },
    { name = "count", type = "integer", help = "Times it ran to its end" },
    duration("total", "Sum of the durations"),
    { name = "share", type = "ratio", help = "Part of the total of all rows" },
    duration("mean", "Mean duration", sampled),
    duration("median", "Median duration", sampled),
    duration("p95", "95th percentile", { count = "count", spread = "stddev", detail = true }),
    duration("p99", "99th percentile", sampled),
    { name = "min", type = "duration", detail = true, help = "Shortest" },
    { name = "max", type = "duration", help = "Longest" },
    { name = "stddev", type = "duration", detail = true, help = "Sample standard deviation" },
  }
  extra = extra or {}
  return table.move(extra, 1, #extra, #columns + 1, columns)
end

local ROWS = [[
SELECT %s AS name, %s, 1.0 * total / :total AS share
FROM %s f LEFT JOIN names n ON n.id = f.name
ORDER BY total DESC, 1]]

local FIGURES = "count, missing, total, mean, median, p95, p99, min, max, stddev"

--- Iterates over a row per name, longest total first. Rows also have `missing`, the number with no
--- duration, and each `sum` column.
---@param trace warplog.Trace
---@param input table as for `trace:statistics`. `by` is the id of a name, called `name`, and
--- defaults to that column; `value` defaults to `duration_ns`
---@param text? string SQL for the name to show, given its `text`
---@return fun(): table?
function statistics.rows(trace, input, text)
  input.by = input.by or "name"
  input.value = input.value or "duration_ns"
  local figures = trace:statistics(input)
  local selected = { FIGURES }
  for _, sum in ipairs(type(input.sum) == "table" and input.sum or { input.sum }) do
    selected[#selected + 1] = sum:match("[%w_]+$")
  end
  local sql = ROWS:format(text or "text", table.concat(selected, ", "), figures)
  return trace:rows(sql, { total = trace:value("SELECT total(total) FROM " .. figures) })
end

return statistics
