-- What every trace has: its own description, names, processes, threads, tracks and problems.
--
-- The build turns each table named *_rows into a C struct and each list of (id, name) constants into
-- an enum (cmake/describe_schema.cmake), so keep to one column or constant per line. A *_rows table
-- holds numbers only. One with `track` and `start_ns` first is an event table: rows are appended in
-- no particular order and never changed. Times are nanoseconds from the trace's start, sizes are
-- bytes, and what was not measured is NULL.

PRAGMA application_id = 1464618823; -- "WLOG"
PRAGMA user_version = 1;

-- source          'recorded', or the kind of file that was imported
-- state           'recording' until the writer has finished, then 'finished'
-- origin_unix_ns  the wall clock at time 0
-- end_ns          when recording stopped
-- command         the program's name; its arguments can hold secrets and are not kept
-- exit_status     as a shell would report it
-- recording_id    a random number that ties the trace to its spool
-- spool, host, boot_id: what recovery needs, present while the state is 'recording'
CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;

CREATE TABLE names (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL -- valid UTF-8
);

CREATE TABLE process_rows (
    id INTEGER PRIMARY KEY, -- the pid, plus 10,000,000 for each earlier process that had that pid
    pid INTEGER,
    parent_pid INTEGER,
    name INTEGER REFERENCES names, -- the program
    host INTEGER REFERENCES names,
    rank INTEGER, -- in a distributed job
    world_size INTEGER,
    end_ns INTEGER -- when it exited, or was found dead; NULL if it lived on or that is unknown
);

CREATE TABLE thread_rows (
    process INTEGER REFERENCES process_rows,
    thread INTEGER, -- the system's thread id
    name INTEGER REFERENCES names,
    PRIMARY KEY (process, thread)
) WITHOUT ROWID;

CREATE TABLE track_kinds (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO track_kinds VALUES
    (0, 'other'), -- the track of anything but a range
    (1, 'range'), -- nests within its thread and domain
    (2, 'async range'), -- may overlap others and end on another thread
    (3, 'run'), -- a pipeline run; may overlap others and end on another thread
    (4, 'stage'), -- nests within its thread
    (5, 'async stage'); -- may overlap others and end on another thread

-- Where an event happened. What many events share is kept here once.
CREATE TABLE track_rows (
    id INTEGER PRIMARY KEY,
    kind INTEGER REFERENCES track_kinds,
    process INTEGER REFERENCES process_rows,
    thread INTEGER, -- for what ends on another thread, the one that began it
    device INTEGER, -- NULL for the host
    stream INTEGER,
    domain INTEGER REFERENCES names, -- a range's domain or category; a run's or stage's pipeline
    arena INTEGER REFERENCES arena_identity_rows
);

CREATE TABLE problem_rows (
    id INTEGER PRIMARY KEY,
    kind INTEGER REFERENCES names, -- a short fixed phrase, such as 'dropped events'
    process INTEGER REFERENCES process_rows, -- NULL when it concerns the whole trace
    detail INTEGER REFERENCES names,
    count INTEGER
);

CREATE VIEW processes AS
SELECT p.id AS process, p.pid, p.parent_pid, n.text AS name, h.text AS host, p.rank, p.world_size,
    p.end_ns
FROM process_rows p
LEFT JOIN names n ON n.id = p.name
LEFT JOIN names h ON h.id = p.host;

CREATE VIEW threads AS
SELECT t.process, t.thread, n.text AS name
FROM thread_rows t
LEFT JOIN names n ON n.id = t.name;

-- What was lost or inconsistent.
CREATE VIEW problems AS
SELECT k.text AS kind, p.count, p.process, d.text AS detail
FROM problem_rows p
LEFT JOIN names k ON k.id = p.kind
LEFT JOIN names d ON d.id = p.detail
WHERE p.count > 0;
