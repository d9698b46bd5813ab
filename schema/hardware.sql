-- Hardware samples and the work that the program declared.

-- What a device did during an interval. Each figure is a pair, so that samples add up as a ratio of
-- sums. A source that knows only the ratio stores ratio × duration_ns and duration_ns, so pairs
-- from different sources must not be added together.
CREATE TABLE hardware_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    duration_ns INTEGER,
    name INTEGER REFERENCES names, -- the source
    active_lanes REAL,
    issued_lanes REAL, -- 32 per warp instruction
    dram_moved REAL, -- bytes
    dram_possible REAL,
    l2_hits REAL,
    l2_lookups REAL,
    sm_active REAL, -- cycles
    sm_elapsed REAL,
    instructions REAL, -- thread instructions
    joules REAL
);

CREATE TABLE work_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    operations REAL
);

CREATE VIEW hardware_samples AS
SELECT n.text AS name, h.start_ns, h.duration_ns, t.process, t.device, h.active_lanes,
    h.issued_lanes, h.dram_moved, h.dram_possible, h.l2_hits, h.l2_lookups, h.sm_active,
    h.sm_elapsed, h.instructions, h.joules
FROM hardware_rows h
LEFT JOIN track_rows t ON t.id = h.track
LEFT JOIN names n ON n.id = h.name;

CREATE VIEW declared_work AS
SELECT w.start_ns, t.process, t.thread, t.device, w.operations
FROM work_rows w
LEFT JOIN track_rows t ON t.id = w.track;
