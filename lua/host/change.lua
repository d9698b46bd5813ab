-- Judges the change in one figure.
local change = {}

-- A change is beyond the noise when it passes this many standard errors.
local CONFIDENCE = 3
local EXACT_TYPES = { integer = true, bytes = true }

--- How many of a row's observations a sampled figure stands for, and its standard error in units of
--- the mean's. A tail rests on the few observations in it.
---@param name string
---@return number share
---@return number factor
local function sampling(name)
  local percentile = tonumber(name:match("^p(%d%d)$"))
  if percentile and percentile > 50 then
    return 1 - percentile / 100, 1 / (1 - percentile / 100)
  end
  return 1, (percentile or name == "median") and 1.25 or 1
end

--- A function that gives the standard error of a row's figure, if it can be told, and how many
--- times the figure counts towards the whole.
---@param report table
---@param column warplog.Column
---@return fun(row: table): number?, number
function change.measurer(report, column)
  local share, factor = sampling(column.name)
  -- A sum of durations varies as the durations that the row describes.
  local sampled = {}
  for _, other in ipairs(column.additive and column.type == "duration" and report.columns or {}) do
    sampled[#sampled + 1] = other.count and other.spread and other or nil
  end
  return function(row)
    local count, spread = row[column.count], row[column.spread]
    if count and count > 0 then
      -- A few stalls inflate the deviation but hardly move a median.
      if spread and column.name == "median" and row.min and row.median and count >= 30 then
        spread = math.min(spread, row.median - row.min)
      end
      return spread and factor * spread / math.sqrt(count), math.max(count * share, 1)
    end
    for index = 1, #sampled do
      count, spread = row[sampled[index].count], row[sampled[index].spread]
      if count and spread then
        return spread * math.sqrt(count), 1
      end
    end
    return nil, 1
  end
end

--- Where a side has repeated runs, their scatter shows noise that no single run can.
---@param standard_error? number of one run
---@param scatter? number the variance between runs
---@param traces integer
---@return number
function change.pooled_error(standard_error, scatter, traces)
  if traces <= 1 then
    return standard_error or 0
  end
  return math.sqrt(math.max((standard_error or 0) ^ 2 / traces, (scatter or 0) / (traces - 1)))
end

--- Sets `change` and `verdict` from `before`, `after`, their errors, `better` and `type`.
---@param row table
---@param noise number the least change that counts in a timing
function change.judge(row, noise)
  local before, after = row.before, row.after
  if before == nil or after == nil then
    row.change = nil
    row.verdict = row.is_new and "new" or row.is_gone and "vanished" or before == after and "same" or "unknown"
    return
  end
  local difference = after - before
  row.change = before ~= 0 and difference / math.abs(before) or (difference == 0 and 0 or nil)
  local band = CONFIDENCE * math.sqrt((row.error_before or 0) ^ 2 + (row.error_after or 0) ^ 2)
  band = math.max(band, EXACT_TYPES[row.type] and 0 or noise * math.abs(before))
  if math.abs(difference) <= 1e-12 * math.abs(before) then
    row.verdict = "same"
  elseif math.abs(difference) <= band then
    row.verdict = "noise"
  elseif row.better then
    row.verdict = (difference < 0) == (row.better == "lower") and "better" or "worse"
  else
    row.verdict = "changed"
  end
end

return change
