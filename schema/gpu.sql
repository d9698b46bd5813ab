-- GPU work and the host calls that started it. Correlation ids join within one process only, and
-- one call can own many records.

CREATE TABLE shape_rows (
    id INTEGER PRIMARY KEY,
    grid_x INTEGER,
    grid_y INTEGER,
    grid_z INTEGER,
    block_x INTEGER,
    block_y INTEGER,
    block_z INTEGER,
    registers INTEGER, -- per thread
    shared_bytes INTEGER -- per block, static and dynamic
);

CREATE TABLE kernel_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    duration_ns INTEGER,
    name INTEGER REFERENCES names,
    correlation INTEGER,
    shape INTEGER REFERENCES shape_rows,
    graph INTEGER, -- the source's id for the executable graph that ran it
    node INTEGER -- the source's id for its node
);

-- Copies and memsets.
CREATE TABLE copy_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    duration_ns INTEGER,
    name INTEGER REFERENCES names,
    correlation INTEGER,
    bytes INTEGER,
    pageable INTEGER, -- 1 if either side is pageable host memory, 0 if neither is
    graph INTEGER, -- as in kernel_rows
    node INTEGER
);

-- Runtime and driver calls, synchronizations among them.
CREATE TABLE call_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    duration_ns INTEGER,
    name INTEGER REFERENCES names, -- without a version suffix
    correlation INTEGER
);

CREATE TABLE graph_sources (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO graph_sources VALUES
    (0, 'program'), -- timed by the program, as with CUDA events
    (1, 'whole'); -- a profiler's record of the whole launch

-- Graph launches that were timed as a whole.
CREATE TABLE graph_rows (
    track INTEGER REFERENCES track_rows, -- its thread, where known, is the launching one
    start_ns INTEGER, -- on the device
    duration_ns INTEGER,
    name INTEGER REFERENCES names, -- the program's name for the graph
    correlation INTEGER,
    source INTEGER REFERENCES graph_sources,
    graph INTEGER, -- as in kernel_rows
    launch_ns INTEGER, -- when the host began the launch call, where no correlation tells
    operations INTEGER -- the count that the program attached
);

CREATE TABLE wait_kinds (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO wait_kinds VALUES
    (1, 'host for event'),
    (2, 'stream for event'), -- the stream's later work waits; the host does not
    (3, 'host for stream'),
    (4, 'host for device');

-- What a synchronizing call waited for. An event stands for the work that was queued on its stream
-- before the call that recorded it.
CREATE TABLE wait_rows (
    track INTEGER REFERENCES track_rows, -- the device, and the stream that the call named
    start_ns INTEGER, -- on the host
    duration_ns INTEGER,
    kind INTEGER REFERENCES wait_kinds,
    correlation INTEGER,
    event_track INTEGER REFERENCES track_rows, -- where the event was recorded, if known
    event_correlation INTEGER -- the call that recorded it
);

CREATE VIEW kernels AS
SELECT n.text AS name, k.start_ns, k.duration_ns, t.process, t.device, t.stream, k.correlation,
    s.grid_x, s.grid_y, s.grid_z, s.block_x, s.block_y, s.block_z, s.registers, s.shared_bytes,
    k.graph, k.node
FROM kernel_rows k
LEFT JOIN track_rows t ON t.id = k.track
LEFT JOIN names n ON n.id = k.name
LEFT JOIN shape_rows s ON s.id = k.shape;

CREATE VIEW copies AS
SELECT n.text AS name, c.start_ns, c.duration_ns, t.process, t.device, t.stream, c.correlation,
    c.bytes, c.pageable, c.graph, c.node
FROM copy_rows c
LEFT JOIN track_rows t ON t.id = c.track
LEFT JOIN names n ON n.id = c.name;

CREATE VIEW api_calls AS
SELECT n.text AS name, c.start_ns, c.duration_ns, t.process, t.thread, c.correlation
FROM call_rows c
LEFT JOIN track_rows t ON t.id = c.track
LEFT JOIN names n ON n.id = c.name;

CREATE VIEW waits AS
SELECT k.name, w.start_ns, w.duration_ns, t.process, t.device, t.stream, w.correlation,
    e.device AS event_device, e.stream AS event_stream, w.event_correlation
FROM wait_rows w
LEFT JOIN track_rows t ON t.id = w.track
LEFT JOIN track_rows e ON e.id = w.event_track
LEFT JOIN wait_kinds k ON k.id = w.kind;
