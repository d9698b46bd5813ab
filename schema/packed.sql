-- Only in the packed layout. There, each event table is a virtual table of the same name and
-- columns, `USING warplog_packed`, whose rows are kept here in chunks. Rowids count from 1.

CREATE TABLE packed_chunks (
    event_table TEXT NOT NULL,
    last_row INTEGER NOT NULL, -- the rowid of the chunk's last row
    row_count INTEGER NOT NULL,
    earliest_ns INTEGER, -- the least and greatest start_ns, so that a time filter can skip it
    latest_ns INTEGER,
    body INTEGER NOT NULL REFERENCES packed_bodies,
    PRIMARY KEY (event_table, last_row)
) WITHOUT ROWID;

CREATE TABLE packed_bodies (
    id INTEGER PRIMARY KEY,
    checksum INTEGER NOT NULL, -- 64-bit XXH3 of the bytes
    bytes BLOB NOT NULL -- the columns, as store/packed/codec.h describes
);
