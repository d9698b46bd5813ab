-- Checks each operator against a naive model of it, and gives a row for each with the number of
-- results compared. Kernels are intervals in 0..40 by `correlation`, with a unique `shape` and any
-- `graph`; the ranges of each `run` nest properly, and have a unique `name`.
local LAST = 60

local function groups(trace, sql)
  local all = {}
  for row in trace:rows(sql) do
    local key = row.key or "null"
    all[key] = all[key] or {}
    table.insert(all[key], row)
  end
  return all
end

local function line(...)
  local values = table.pack(...)
  for index = 1, values.n do
    local value = values[index]
    values[index] = value == nil and "null" or type(value) == "number" and ("%.9g"):format(value) or value
  end
  return table.concat(values, " ")
end

local function covers(row, time)
  return row.start and row.length and row.start <= time and time < row.start + row.length
end

local function is_covered(rows, time, parity)
  for _, row in ipairs(rows) do
    if covers(row, time) and (not parity or row.id % 2 == parity) then
      return true
    end
  end
  return false
end

local function expect_stretches(expect, key, holds)
  local before, start = 0, nil
  for time = 0, LAST do
    if holds(time) then
      start = start or time
    elseif start then
      expect(key, start, time - start, before)
      before, start = before + time - start, nil
    end
  end
end

local function in_order(rows, field)
  local sorted = table.move(rows, 1, #rows, 1, {})
  table.sort(sorted, function(left, right)
    local first, second = left[field] or -math.huge, right[field] or -math.huge
    return first < second or (first == second and left.id < right.id)
  end)
  return sorted
end

local function fold(so_far, value, how)
  return so_far and value and how(so_far, value) or so_far or value
end

local function add(left, right)
  return left + right
end

local function kernels(more)
  more.from, more.by = "kernel_rows", more.by or "correlation"
  return more
end

-- Each has `query`, which gives SQL for the operator's rows, and `model`, which expects those of one key.
local CHECKS = {}

CHECKS.union = {
  query = function(trace)
    return "SELECT * FROM " .. trace:union(kernels({}))
  end,
  model = function(expect, key, rows)
    expect_stretches(expect, key, function(time)
      return is_covered(rows, time)
    end)
  end,
}

CHECKS.intersect = {
  query = function(trace)
    return "SELECT * FROM " .. trace:intersect(kernels({ where = "shape % 2" }), kernels({ where = "shape & 1 = 0" }))
  end,
  model = function(expect, key, rows)
    expect_stretches(expect, key, function(time)
      return is_covered(rows, time, 0) and is_covered(rows, time, 1)
    end)
  end,
}

local function quantile(sorted, fraction)
  local place = (#sorted - 1) * fraction + 1
  local below = math.floor(place)
  return sorted[1] and sorted[below] + (place - below) * ((sorted[below + 1] or 0) - sorted[below])
end

CHECKS.statistics = {
  query = function(trace)
    local value = "CAST(graph / 4.0 AS REAL)"
    local input = { by = { "correlation", "7" }, value = value, sum = "duration_ns", min = "start_ns", max = "shape" }
    return "SELECT correlation, count, missing, total, min, max, mean, round(stddev, 5), round(median, 5), "
      .. "round(p95, 5), round(p99, 5), duration_ns, start_ns, shape FROM "
      .. trace:statistics(kernels(input))
  end,
  model = function(expect, key, rows)
    local values, total, length, first, last = {}, nil, nil, nil, nil
    for _, row in ipairs(rows) do
      values[#values + 1] = row.value and row.value / 4
      total, length = fold(total, row.value and row.value / 4, add), fold(length, row.length, add)
      first, last = fold(first, row.start, math.min), fold(last, row.id, math.max)
    end
    table.sort(values)
    local mean, squares = total and total / #values, 0
    for _, value in ipairs(values) do
      squares = squares + (value - mean) ^ 2
    end
    local function round(value)
      return value and math.floor(value * 1e5 + 0.5) / 1e5
    end
    local spread = values[2] and round(math.sqrt(squares / (#values - 1)))
    local median, p95, p99 = round(quantile(values, 0.5)), round(quantile(values, 0.95)), round(quantile(values, 0.99))
    expect(
      key,
      #values,
      #rows - #values,
      total,
      values[1],
      values[#values],
      mean,
      spread,
      median,
      p95,
      p99,
      length,
      first,
      last
    )
  end,
}

CHECKS.level = {
  query = function(trace)
    local input = kernels({ value = "shape", where = "duration_ns IS NOT 0 AND start_ns NOT NULL" })
    return "SELECT * FROM " .. trace:level(input)
  end,
  model = function(expect, key, rows)
    local count, total, peak, peak_time, level = 0, 0, 0, nil, 0
    for time = 0, LAST do
      level = 0
      for _, row in ipairs(rows) do
        if row.start == time and row.length ~= 0 then
          count, total = count + 1, total + row.id
        end
        level = level + ((covers(row, time) or (row.start and row.start <= time and not row.length)) and row.id or 0)
      end
      if level > peak then
        peak, peak_time = level, time
      end
    end
    if count > 0 then
      expect(key, count, total, peak, peak_time, level)
    end
  end,
}

CHECKS.sequence = {
  query = function(trace)
    local input = { keep = "shape", previous = "graph", sum = "graph", max = "duration_ns" }
    return "SELECT * FROM " .. trace:sequence(kernels(input))
  end,
  model = function(expect, key, rows)
    local previous, sum, longest
    for index, row in ipairs(in_order(rows, "start")) do
      expect(key, row.start, index - 1, row.id, previous, sum, longest)
      previous, sum, longest = row.value, fold(sum, row.value, add), fold(longest, row.length, math.max)
    end
  end,
}

CHECKS.join = {
  query = function(trace)
    local latest = trace:join(
      kernels({ start = "start_ns", keep = "shape" }),
      kernels({ start = "duration_ns", keep = "shape AS latest" })
    )
    local left = { from = latest, by = "correlation", keep = { "shape", "latest" } }
    return "SELECT * FROM " .. trace:join(left, kernels({ where = "graph > 0", keep = "shape AS last" }))
  end,
  model = function(expect, key, rows)
    local by_length = in_order(rows, "length")
    for _, row in ipairs(rows) do
      local latest, last
      for index, other in ipairs(by_length) do
        latest = key and row.start and other.length and other.length <= row.start and other.id or latest
        last = key and (rows[index].value or 0) > 0 and rows[index].id or last
      end
      expect(key, row.id, latest, last)
    end
  end,
}

CHECKS.gather_sort_and_lookup = {
  query = function(trace)
    local function half(parity)
      return { from = "kernel_rows", where = "shape % 2 = " .. parity, keep = { "correlation", "graph", "shape" } }
    end
    local sorted =
      trace:sort({ from = trace:gather(half(1), half(0)), by = { "correlation", "graph" }, keep = "shape" })
    local last = trace:lookup({ from = sorted, by = "coalesce(correlation, -1)", value = "shape" })
    return ("SELECT correlation, shape, %s(coalesce(correlation, -1)) FROM %s"):format(last, sorted)
  end,
  model = function(expect, key, rows)
    local last = rows[1]
    for _, row in ipairs(rows) do
      local order = (row.value or -1e9) - (last.value or -1e9)
      last = (order > 0 or (order == 0 and row.id % 2 <= last.id % 2)) and row or last
    end
    for _, row in ipairs(rows) do
      expect(key, row.id, last.id)
    end
  end,
}

--- Of the rows that cover a time, the one that began last; then the shortest, then the latest row.
local function innermost(rows, time)
  local best
  for _, row in ipairs(rows) do
    if
      covers(row, time)
      and (not best or row.start > best.start or (row.start == best.start and row.length <= best.length))
    then
      best = row
    end
  end
  return best
end

CHECKS.split = {
  query = function(trace)
    local ranges = kernels({ where = "duration_ns NOT NULL", tie = "shape", keep = "shape AS around" })
    local pieces = trace:split(kernels({ keep = "shape" }), ranges)
    return "SELECT correlation, shape, around, sum(duration_ns) FROM " .. pieces .. " GROUP BY 2, 3"
  end,
  model = function(expect, key, rows)
    local around = {}
    for time = 0, LAST do
      around[time] = innermost(rows, time)
    end
    for _, row in ipairs(rows) do
      local times = {}
      for time = row.start or LAST, (row.start or 0) + (row.start and row.length or 0) - 1 do
        times[around[time].id] = (times[around[time].id] or 0) + 1
      end
      for id, total in pairs(times) do
        expect(key, row.id, id, total)
      end
    end
  end,
}

local function nest(trace)
  local ranges =
    { from = "range_rows", by = "run", tie = "name", keep = "name", outermost = "name AS top", parent = "name" }
  return trace:nest(ranges, kernels({ keep = "shape", sum = "graph" }))
end

CHECKS.nest_ranges = {
  query = function(trace)
    return "SELECT run, name, depth, self_ns, top, parent_name, graph, self_graph FROM " .. nest(trace)
  end,
  model = function(expect, key, points, ranges)
    for index, range in ipairs(ranges) do
      local depth, own, top, parent, all, owned = 0, 0, nil, nil, nil, nil
      for _, other in ipairs({ table.unpack(ranges, 1, index - 1) }) do
        if covers(other, range.start) then
          depth, top, parent = depth + 1, top or other.id, other.id
        end
      end
      for time = range.start, range.start + range.length - 1 do
        own = own + (innermost(ranges, time) == range and 1 or 0)
      end
      for _, point in ipairs(points) do
        if point.start and covers(range, point.start) then
          all = fold(all, point.value, add)
          owned = fold(owned, innermost(ranges, point.start) == range and point.value or nil, add)
        end
      end
      expect(key, range.id, depth, own, top or range.id, parent, all, owned)
    end
  end,
}

CHECKS.nest_points = {
  query = function(trace)
    return "SELECT correlation, shape, range_name FROM " .. select(2, nest(trace))
  end,
  model = function(expect, key, points, ranges)
    for _, point in ipairs(points) do
      expect(key, point.id, ((point.start and innermost(ranges, point.start)) or {}).id)
    end
  end,
}

local KERNELS = [[
SELECT correlation AS key, shape AS id, start_ns AS start, duration_ns AS length, graph AS value
FROM kernel_rows WHERE coalesce(correlation, 0) % :stride = 0]]
local RANGES = "SELECT run AS key, name AS id, start_ns AS start, duration_ns AS length FROM range_rows"

return {
  params = { { name = "stride", type = "integer", default = 1, help = "Model only the keys that it divides" } },
  columns = {
    { name = "name", type = "text" },
    { name = "compared", type = "integer" },
    { name = "difference", type = "text" },
  },
  run = function(trace, args, out)
    local all_kernels, all_ranges = groups(trace, (KERNELS:gsub(":stride", args.stride))), groups(trace, RANGES)
    for name, check in pairs(CHECKS) do
      local balance, compared, width, difference = {}, 0, 0, nil
      local function expect(...)
        local text = line(...)
        balance[text], compared, width = (balance[text] or 0) + 1, compared + 1, select("#", ...)
      end
      for key, rows in pairs(all_kernels) do
        check.model(expect, rows[1].key, rows, all_ranges[key] or {})
      end
      local columns = {}
      for index = 1, width do
        columns[index] = "c" .. index
      end
      local sql = "WITH results (%s) AS (%s) SELECT * FROM results WHERE coalesce(c1, 0) %% %d = 0"
      for row in trace:rows(sql:format(table.concat(columns, ", "), check.query(trace), args.stride)) do
        local values = {}
        for index, column in ipairs(columns) do
          values[index] = row[column]
        end
        local text = line(table.unpack(values, 1, width))
        balance[text] = (balance[text] or 0) - 1
      end
      for text, count in pairs(balance) do
        difference = count ~= 0 and (count > 0 and "lacks " or "has ") .. text or difference
      end
      out:row({ name = name, compared = compared, difference = difference })
    end
  end,
}
