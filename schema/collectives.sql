-- A rank's part in an operation that none leaves before all have entered, such as an all-reduce.
-- The ranks' rows match by communicator and sequence.
CREATE TABLE collective_rows (
    track INTEGER REFERENCES track_rows, -- the calling thread, or the stream of its kernel
    start_ns INTEGER,
    duration_ns INTEGER,
    name INTEGER REFERENCES names, -- the communicator
    sequence INTEGER,
    correlation INTEGER -- of a kernel
);

CREATE VIEW collectives AS
SELECT n.text AS name, c.start_ns, c.duration_ns, t.process, t.thread, t.device, t.stream,
    c.sequence, c.correlation
FROM collective_rows c
LEFT JOIN track_rows t ON t.id = c.track
LEFT JOIN names n ON n.id = c.name;
