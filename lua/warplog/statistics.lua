-- What the reports with a row of duration statistics per name have in common.
--
--   columns = statistics.columns("Copy kind", { { name = "bytes", type = "bytes" } }),
--   run = function(trace, _, out)
--     for row in statistics.rows(trace, { from = "copy_rows", sum = { "bytes" } }) do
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

--- A sum of durations, which grows with the amount of work.
---@param name string
---@param help string
---@param detail? boolean
---@return warplog.Column
function statistics.total(name, help, detail)
  return statistics.duration(name, help, { additive = true, detail = detail })
end

--- A figure of the durations that the columns `count` and "stddev" describe.
---@param name string
---@param help string
---@param count string
---@param detail? boolean
---@return warplog.Column
function statistics.sampled(name, help, count, detail)
  return statistics.duration(name, help, { count = count, spread = "stddev", detail = detail })
end

--- A number of events, which grows with the amount of work.
---@param name string
---@param help string
---@param detail? boolean
---@return warplog.Column
function statistics.count(name, help, detail)
  return { name = name, type = "integer", additive = true, detail = detail, help = help }
end

---@type warplog.Column
statistics.stddev = { name = "stddev", type = "duration", detail = true, help = "Sample standard deviation" }

--- The columns name, count, total, share, mean, median, p95, p99, min, max, stddev and unfinished,
--- then `extra`.
---@param name_help string
---@param extra? warplog.Column[]
---@return warplog.Column[]
function statistics.columns(name_help, extra)
  return {
    { name = "name", type = "text", key = true, help = name_help },
    statistics.count("count", "Times it ran to its end"),
    statistics.total("total", "Sum of the durations"),
    { name = "share", type = "ratio", help = "Part of the total of all rows" },
    statistics.sampled("mean", "Mean duration", "count"),
    statistics.sampled("median", "Median duration", "count"),
    statistics.sampled("p95", "95th percentile", "count", true),
    statistics.sampled("p99", "99th percentile", "count"),
    { name = "min", type = "duration", detail = true, help = "Shortest" },
    { name = "max", type = "duration", help = "Longest" },
    statistics.stddev,
    statistics.count("unfinished", "Times it has no duration, and is in no other figure", true),
    table.unpack(extra or {}),
  }
end

local ROWS = [[
SELECT %s AS name, %s, 1.0 * total / :total AS share
FROM %s f LEFT JOIN names n ON n.id = f.name
ORDER BY total DESC, 1]]

local FIGURES = "count, missing AS unfinished, total, mean, median, p95, p99, min, max, stddev"

--- Iterates over a row per name, longest total first. Rows also have each `sum` column.
---@param trace warplog.Trace
---@param input table as for `trace:statistics`, with no `value`. `by` is the id of a name, called
--- `name`, and defaults to that column. `sum` is a list
---@param text? string SQL for the name to show, given its `text`
---@param more? string SQL for further columns, given the name's id as `f.name`
---@return fun(): table?
function statistics.rows(trace, input, text, more)
  input.by, input.value = input.by or "name", "duration_ns"
  local figures = trace:statistics(input)
  local selected = { FIGURES, more }
  for _, sum in ipairs(input.sum or {}) do
    selected[#selected + 1] = sum:match("[%w_]+$")
  end
  local sql = ROWS:format(text or "text", table.concat(selected, ", "), figures)
  return trace:rows(sql, { total = trace:value("SELECT total(total) FROM " .. figures) })
end

return statistics
