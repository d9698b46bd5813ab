---@meta
-- The API that a report sees, for editors and the type checker. docs/lua.md explains it.

---@alias warplog.Type "text"|"integer"|"number"|"boolean"|"duration"|"time"|"bytes"|"ratio"|"rate"|"any"

---@class warplog.Column
---@field name string
---@field type? warplog.Type
---@field help? string
---@field unit? string of a number or a rate
---@field typed_by? string a column that names this one's type in each row
---@field key? boolean identifies the row across traces
---@field better? "lower"|"higher"
---@field count? string the column with the number of observations behind this one
---@field spread? string the column with their standard deviation
---@field additive? boolean grows with the amount of work
---@field detail? boolean left out of a table unless asked for
---@field prose? boolean shown below the row in a table

---@class warplog.Param
---@field name string
---@field type? warplog.Type
---@field help? string
---@field default? any
---@field min? number
---@field choices? string[]

---@class warplog.Headline
---@field columns string[]
---@field rows? integer
---@field order? number
---@field args? table
---@field when? string SQL that tells cheaply whether there is anything to show; may use the summary's params

---@class warplog.Chart
---@field kind? "line"|"bar"|"scatter"
---@field x string
---@field y string|string[]
---@field series? string
---@field terminal? boolean

--- Whether the caller reads any of these columns.
---@alias warplog.Needs fun(...: string): boolean

---@class warplog.Report
---@field summary? string
---@field description? string
---@field params? warplog.Param[]
---@field columns warplog.Column[]
---@field run fun(trace: warplog.Trace, args: table, out: warplog.Output, needs: warplog.Needs)
---@field parts? warplog.Column[]
---@field combine? fun(parts: warplog.Database, args: table, out: warplog.Output)
---@field headline? warplog.Headline
---@field chart? warplog.Chart
---@field pivot? { section: string, row: string, column: string, value: string }

---@class warplog.Output
---@field row fun(self: warplog.Output, row: table)
---@field warn fun(self: warplog.Output, text: string)
---@field note fun(self: warplog.Output, text: string)
---@field fail fun(self: warplog.Output) makes the command exit with status 1

---@class warplog.Database
---@field rows fun(self: warplog.Database, sql: string, params?: table): (fun(): table?)
---@field value fun(self: warplog.Database, sql: string, params?: table): any
---@field execute fun(self: warplog.Database, sql: string, params?: table)

---@class warplog.Filters
---@field from? integer
---@field to? integer
---@field within? string
---@field device? integer
---@field process? integer
---@field timed boolean

---@class warplog.Trace: warplog.Database
---@field report fun(self: warplog.Trace, name: string, args?: table, limit?: integer|function, columns?: string[]): table[], integer, string[]
---@field reports fun(self: warplog.Trace): table[], string[]
---@field filters fun(self: warplog.Trace): warplog.Filters
---@field statistics fun(self: warplog.Trace, input: table): string
---@field union fun(self: warplog.Trace, input: table): string
---@field intersect fun(self: warplog.Trace, left: table, right: table): string
---@field nest fun(self: warplog.Trace, ranges: table, points?: table): string, string
---@field join fun(self: warplog.Trace, left: table, right: table): string
---@field level fun(self: warplog.Trace, input: table): string
---@field sort fun(self: warplog.Trace, input: table): string
---@field gather fun(self: warplog.Trace, ...: table): string
---@field sequence fun(self: warplog.Trace, input: table): string
---@field split fun(self: warplog.Trace, intervals: table, ranges: table): string
---@field lookup fun(self: warplog.Trace, input: table): string
---@field blocks fun(self: warplog.Trace, options?: { live_at: table<integer, integer[]>?, lent: boolean? }): string
---@field replay fun(self: warplog.Trace, options?: { fragmentation: boolean? }): warplog.Replay
---@field nesting fun(self: warplog.Trace): string
---@field levels fun(self: warplog.Trace, options?: { arenas: integer[]?, slices: integer?, from: integer?, fragmentation: boolean? }): string
---@field address_map fun(self: warplog.Trace, options?: { arenas: integer[]?, slices: integer?, bands: integer? }): string
---@field simulate fun(self: warplog.Trace, options?: { arenas: integer[]?, capacity: integer? }): string
---@field cycle_needs fun(self: warplog.Trace): string
---@field drop fun(self: warplog.Trace, ...: string)
