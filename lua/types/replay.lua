---@meta
-- What `trace:replay()` returns. docs/replay.md explains it.

---@class warplog.ArenaEvent
---@field action string
---@field arena integer
---@field position integer how many events have been applied, this one among them
---@field selected boolean whether the time filters choose it
---@field start_ns integer?
---@field process integer?
---@field thread integer?
---@field address integer?
---@field bytes integer?
---@field detail integer?
---@field tag integer?
---@field stack integer?

---@class warplog.ArenaLevel
---@field live_bytes integer
---@field live_blocks integer
---@field segments integer
---@field capacity integer?
---@field free_bytes integer?
---@field largest_free integer?
---@field releasable_bytes integer?
---@field fragmentation number?
---@field gone_ns integer? from then on its process has ended, and it holds nothing whatever the rest says

---@class warplog.Span
---@field address integer
---@field bytes integer

---@class warplog.Block: warplog.Span
---@field inherited boolean
---@field start_ns integer?
---@field tag integer?
---@field stack integer?

---@class warplog.Stretch: warplog.Span
---@field blocks integer
---@field fits_elsewhere boolean

---@class warplog.Replay
---@field advance fun(self: warplog.Replay, time?: integer): warplog.ArenaEvent?
---@field seek fun(self: warplog.Replay, position: integer): warplog.ArenaEvent?
---@field next fun(self: warplog.Replay, ...: string): warplog.ArenaEvent?
---@field level fun(self: warplog.Replay, arena: integer): warplog.ArenaLevel
---@field blocks fun(self: warplog.Replay, arena: integer, from?: integer): (fun(): warplog.Block?)
---@field holes fun(self: warplog.Replay, arena: integer, from?: integer): (fun(): warplog.Span?)
---@field segments fun(self: warplog.Replay, arena: integer, from?: integer): (fun(): warplog.Span?)
---@field live fun(self: warplog.Replay, options?: { arenas: integer[]? }): string
---@field cheapest_stretch fun(self: warplog.Replay, arena: integer, bytes: integer): warplog.Stretch?
