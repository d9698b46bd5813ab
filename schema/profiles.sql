-- Totals from a program's own sampling profiler, such as Halide's, stored as it gives them. A row
-- holds the growth since the previous row for that pipeline and stage, except where marked.
CREATE TABLE profile_rows (
    track INTEGER REFERENCES track_rows,
    start_ns INTEGER, -- when the profiler was read
    pipeline INTEGER REFERENCES names,
    stage INTEGER REFERENCES names, -- NULL in the row for the whole pipeline
    stage_id INTEGER, -- not a difference; for a pipeline, the id of its first stage
    stage_count INTEGER, -- not a difference; of a pipeline
    runs INTEGER, -- of a pipeline
    samples INTEGER, -- of a pipeline
    time_ns INTEGER,
    active_threads_numerator INTEGER,
    active_threads_denominator INTEGER,
    num_allocs INTEGER,
    memory_total INTEGER,
    memory_current INTEGER,
    memory_peak INTEGER -- not a difference
);

CREATE VIEW profiles AS
SELECT p.text AS pipeline, s.text AS stage, r.start_ns, t.process, r.stage_id, r.stage_count,
    r.runs, r.samples, r.time_ns, r.active_threads_numerator, r.active_threads_denominator,
    r.num_allocs, r.memory_total, r.memory_current, r.memory_peak
FROM profile_rows r
LEFT JOIN track_rows t ON t.id = r.track
LEFT JOIN names p ON p.id = r.pipeline
LEFT JOIN names s ON s.id = r.stage;
