-- A trace's figures under the paths that they have in the test data's expected.json.
local function sum(rows, column)
  local total = 0
  for _, row in ipairs(rows) do
    total = total + (row[column] or 0)
  end
  return total
end

return {
  columns = { { name = "path", type = "text" }, { name = "value", type = "integer" } },
  run = function(trace, _, out)
    local function add(path, rows, ...)
      for _, column in ipairs({ ... }) do
        out:row({ path = path .. "." .. column, value = sum(rows, column) })
      end
    end
    local devices = trace:report("gpu")
    if not devices[1] then
      local totals = { "total_allocations", "total_bytes_allocated", "current_bytes_allocated" }
      add("$.arena", trace:report("arena"), "peak_bytes_allocated", "capacity", table.unpack(totals))
      return
    end
    add("$.kernels", trace:report("kernels"), "count", "total")
    add("$.graph", trace:report("graph"), "launches", "device_elapsed_ns", "final_sync_misattributed_ns")
    for index, row in ipairs(devices) do
      add(("$.gpu[%d]"):format(index - 1), { row }, "device", "span", "busy", "compute", "communication", "overlap")
    end
    assert(sum(trace:report("idle"), "total") == sum(devices, "idle"), "the causes don't add up to the idle time")
  end,
}
