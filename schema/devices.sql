-- What a recording learnt about GPUs, their streams and the nodes of graphs.

-- Each GPU that a process could see. One GPU has one number throughout the trace: CUDA's own,
-- unless processes disagree about that, as they do when each has its own CUDA_VISIBLE_DEVICES.
CREATE TABLE device_rows (
    process INTEGER REFERENCES process_rows,
    device INTEGER,
    ordinal INTEGER, -- CUDA's number for it in this process
    name INTEGER REFERENCES names,
    uuid INTEGER REFERENCES names,
    memory_bytes INTEGER,
    PRIMARY KEY (process, device)
) WITHOUT ROWID;

CREATE TABLE stream_rows (
    process INTEGER REFERENCES process_rows,
    stream INTEGER,
    device INTEGER,
    priority INTEGER, -- lower is more urgent
    non_blocking INTEGER, -- 1 if it doesn't wait for the legacy default stream
    PRIMARY KEY (process, stream)
) WITHOUT ROWID;

-- Instantiating or cloning a graph gives each of its nodes a copy with a new id.
CREATE TABLE graph_node_rows (
    process INTEGER REFERENCES process_rows,
    node INTEGER, -- as in kernel_rows
    origin INTEGER, -- the node that the program made, and that this one is or descends from
    ranges INTEGER REFERENCES names, -- those open on the thread that made it: 'outer/inner'
    PRIMARY KEY (process, node)
) WITHOUT ROWID;

CREATE TABLE hardware_gap_rows (
    process INTEGER REFERENCES process_rows,
    device INTEGER,
    figure INTEGER REFERENCES names, -- a column of the `hardware` report
    reason INTEGER REFERENCES names,
    PRIMARY KEY (process, device, figure)
) WITHOUT ROWID;

CREATE VIEW devices AS
SELECT d.process, d.device, d.ordinal, n.text AS name, u.text AS uuid, d.memory_bytes
FROM device_rows d
LEFT JOIN names n ON n.id = d.name
LEFT JOIN names u ON u.id = d.uuid;

CREATE VIEW streams AS
SELECT process, device, stream, priority, non_blocking FROM stream_rows;

-- The ranges that were open when each node was captured.
CREATE VIEW graph_nodes AS
SELECT g.process, g.node, n.text AS ranges
FROM graph_node_rows g
LEFT JOIN graph_node_rows origin ON origin.process = g.process AND origin.node = g.origin
LEFT JOIN names n ON n.id = origin.ranges;

-- Why a figure could not be measured.
CREATE VIEW hardware_gaps AS
SELECT g.process, g.device, f.text AS figure, r.text AS reason
FROM hardware_gap_rows g
LEFT JOIN names f ON f.id = g.figure
LEFT JOIN names r ON r.id = g.reason;
