-- What lets another process carry on after the writer was killed. Both tables are written in the
-- transaction of the rows that they describe, and are empty in a finished trace.

-- The collector's spool positions and open ranges (recorder/collector/snapshot.c).
CREATE TABLE writer_state (
    id INTEGER PRIMARY KEY,
    bytes BLOB NOT NULL
);

-- The rows of an event table from first_row on show what is still open. The next commit replaces
-- them.
CREATE TABLE provisional_tails (
    name TEXT PRIMARY KEY,
    first_row INTEGER NOT NULL
) WITHOUT ROWID;
