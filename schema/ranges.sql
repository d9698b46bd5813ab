-- Host time: ranges, pipeline runs, stages, marks and counters.

CREATE TABLE range_rows (
    track INTEGER REFERENCES track_rows, -- its kind tells runs, stages and plain ranges apart
    start_ns INTEGER,
    duration_ns INTEGER, -- NULL if it has not ended
    name INTEGER REFERENCES names,
    depth INTEGER, -- 0 is outermost; NULL for what does not nest
    run INTEGER -- of a run or stage; unique in the trace
);

CREATE TABLE run_number_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER, -- when it was attached; the latest counts
    run INTEGER,
    number INTEGER -- the program's own: a frame, a batch size
);

CREATE TABLE mark_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    name INTEGER REFERENCES names
);

CREATE TABLE counter_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER,
    name INTEGER REFERENCES names,
    value REAL
);

CREATE VIEW ranges AS
SELECT n.text AS name, r.start_ns, r.duration_ns, t.process, t.thread, r.depth, r.run,
    k.name AS kind, d.text AS domain
FROM range_rows r
LEFT JOIN track_rows t ON t.id = r.track
LEFT JOIN track_kinds k ON k.id = t.kind
LEFT JOIN names n ON n.id = r.name
LEFT JOIN names d ON d.id = t.domain;

CREATE VIEW pipeline_runs AS
SELECT r.name, r.start_ns, r.duration_ns, r.process, r.thread, r.run, latest.number
FROM ranges r
LEFT JOIN (SELECT run, number, max(start_ns) FROM run_number_rows GROUP BY run) latest USING (run)
WHERE r.kind = 'run';

CREATE VIEW marks AS
SELECT n.text AS name, m.start_ns, 0 AS duration_ns, t.process, t.thread, d.text AS domain
FROM mark_rows m
LEFT JOIN track_rows t ON t.id = m.track
LEFT JOIN names n ON n.id = m.name
LEFT JOIN names d ON d.id = t.domain;

CREATE VIEW counters AS
SELECT n.text AS name, c.start_ns, 0 AS duration_ns, t.process, t.thread, t.device, c.value
FROM counter_rows c
LEFT JOIN track_rows t ON t.id = c.track
LEFT JOIN names n ON n.id = c.name;
