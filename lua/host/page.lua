-- `warplog html`: the page's data, as a JSON script element for each section. analyzer/html draws it.
local address_maps = require("host.page.address_maps")
local charts = require("host.page.charts")
local rows = require("warplog.rows")
local runs = require("warplog.runs")
local tables = require("host.page.tables")
local timeline = require("host.page.timeline")

-- With the page's own code, this stays under 5 MB.
local MOST_BYTES = 4800000
-- Kept for the warnings, whose least detail always fits in it.
local WARNINGS_BYTES = 20000
local FINDINGS = { "advice", "oom", "leaks" }
local DRAWINGS = { charts.memory, address_maps, timeline, charts.graphs, charts.hardware, charts.counters }
local TABLES = "gpu idle pipeline stages ranges kernels copies api graph graph-nodes hardware arena defrag peak cycles"

--- Makes sections of less and less detail until they fit. `make` takes a share of full detail.
---@param host table
---@param make fun(detail: number): table[]
---@param room integer
---@param out warplog.Output is warned of those that never do
---@return string
local function fit(host, make, room, out)
  local sections
  for _, detail in ipairs({ 1, 1 / 4, 1 / 16, 1 / 64 }) do
    local elements = {}
    sections = make(detail)
    for index, section in ipairs(sections) do
      -- No "<" is left, so no name can end the element.
      elements[index] = ('<script type="application/json">%s</script>\n'):format(
        (host.json(section):gsub("<", "\\u003c"))
      )
    end
    local text = table.concat(elements)
    if #text <= room then
      return text
    end
  end
  for _, section in ipairs(sections) do
    out:warn(("the section '%s' is left out, since the page has no room for it"):format(section.title))
  end
  return ""
end

---@param host table
---@return warplog.Report
return function(host)
  return {
    params = {
      { name = "add", type = "text", help = "More reports or scripts to show, such as launches,slow.lua" },
      table.unpack(runs.params),
    },
    columns = { { name = "text" } },
    run = function(trace, args, out)
      local function table_of(name, is_asked_for)
        local report = host.load(name)
        return function(detail)
          local applies = is_asked_for or rows.applies(trace, report, args)
          local defaults = not is_asked_for and report.headline and report.headline.args or nil
          return {
            applies and tables.of_report(trace, report, rows.arguments(report, args, defaults), detail, is_asked_for)
              or nil,
          }
        end
      end
      local makers = {
        function(detail)
          return { tables.summary(trace, rows.arguments(host.load("summary"), args), detail) }
        end,
      }
      for _, name in ipairs(FINDINGS) do
        makers[#makers + 1] = table_of(name)
      end
      for _, draw in ipairs(DRAWINGS) do
        makers[#makers + 1] = function(detail)
          return draw(trace, detail)
        end
      end
      for name in (args.add or ""):gmatch("[^,]+") do
        makers[#makers + 1] = table_of(name, true)
      end
      for name in TABLES:gmatch("%S+") do
        makers[#makers + 1] = table_of(name)
      end

      -- Each may take a third of what is left, or its even share if that is more.
      local left = MOST_BYTES - WARNINGS_BYTES
      for index, make in ipairs(makers) do
        local text = fit(host, make, math.max(left // 3, left // (#makers - index + 1)), out)
        left = left - #text
        out:row({ text = text })
      end
      local function warnings(detail)
        return { tables.warnings(host.warnings(trace), detail) }
      end
      out:row({ text = fit(host, warnings, left + WARNINGS_BYTES, out) })
    end,
  }
end
