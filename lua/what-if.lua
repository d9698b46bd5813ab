local arenas = require("warplog.arenas")

local POLICIES = { [0] = "real", "first fit", "best fit", "buddy", "best fit with compaction" }

local RESULTS = [[
SELECT s.*, t.text AS tag FROM %s s LEFT JOIN names t ON t.id = s.failed_tag
ORDER BY s.lower_bound DESC, s.arena, s.policy]]

---@type warplog.Report
return {
  summary = "How other allocation policies would have done with the same requests (simulated)",
  description = "Each policy gets one range of addresses, and the recorded sizes in the recorded "
    .. "order. Compaction slides every block down when a request fits only that way.",
  params = {
    { name = "capacity", type = "bytes", help = "The arena's size (default the most that it really reserved)" },
    arenas.param,
  },
  columns = {
    arenas.name,
    { name = "policy", type = "text", key = true, help = "A policy, the real allocator, or the lower bound" },
    { name = "simulated", type = "boolean", help = "False for what was measured" },
    {
      name = "high_water",
      type = "bytes",
      better = "lower",
      help = "The highest end of any block; with several segments, the most reserved",
    },
    { name = "overhead", type = "ratio", better = "lower", help = "Of the high-water mark over the lower bound" },
    { name = "bytes_moved", type = "bytes", better = "lower", help = "By compaction" },
    { name = "fits", type = "boolean", help = "Every request is met within the capacity" },
    { name = "fails_at", type = "time", help = "When the first that isn't was made" },
    { name = "failed_bytes", type = "bytes", help = "Its size" },
    { name = "failed_tag", type = "text", detail = true, help = "Its tag" },
    { name = "failed_request", type = "integer", detail = true, help = "Its place among the arena's requests, from 1" },
    { name = "compactions", type = "integer", detail = true, better = "lower", help = "Times that blocks were moved" },
    { name = "capacity", type = "bytes", detail = true, help = "What it had to fit in" },
    { name = "lower_bound", type = "bytes", detail = true, help = "The peak of live bytes, which no policy can beat" },
    arenas.device,
    arenas.process,
  },
  run = function(trace, args, out)
    if args.capacity and args.capacity <= 0 then
      error("--capacity must be above 0", 0)
    end
    local _, by_id, ids = arenas.choose(trace, args)
    local has_rows = false
    for row in trace:rows(RESULTS:format(trace:simulate({ arenas = ids, capacity = args.capacity }))) do
      local arena, number = by_id[row.arena], row.policy
      row.name, row.device, row.process = arena.name, arena.device, arena.process
      row.policy, row.simulated, row.fails_at, row.failed_tag = POLICIES[number], number > 0, row.failed_ns, row.tag
      row.overhead = row.high_water and row.high_water / row.lower_bound - 1
      if row.failed_request or number == 0 or (row.capacity and row.high_water) then
        row.fits = not row.failed_request
      end
      if number > 0 and not row.high_water then
        local text = "'%s' was given up for arena '%s': it compacts too often or needs too many addresses"
        out:warn(text:format(row.policy, row.name))
      end
      out:row(row)
      if number == #POLICIES then
        local bound = { policy = "lower bound", simulated = false, name = arena.name, device = arena.device }
        bound.process, bound.high_water, bound.lower_bound = arena.process, row.lower_bound, row.lower_bound
        out:row(bound)
        arenas.warn(arena, out)
      end
      has_rows = true
    end
    if has_rows then
      out:note("The policies are simulated: they know no streams, size classes or cost of their own bookkeeping.")
    end
  end,
}
