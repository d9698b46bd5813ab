-- Memory: arenas and every call made on them. Live bytes and fragmentation come from replay.

CREATE TABLE arena_layouts (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO arena_layouts VALUES
    (0, 'contiguous'), -- a block needs one hole that is large enough
    (1, 'paged'), -- holes are harmless
    (2, 'opaque'); -- only a reserved total is known

CREATE TABLE arena_identity_rows (
    id INTEGER PRIMARY KEY,
    process INTEGER REFERENCES process_rows,
    device INTEGER, -- NULL for host memory
    name INTEGER REFERENCES names, -- unique within its process and device
    layout INTEGER REFERENCES arena_layouts,
    partial INTEGER -- 1 if it may hold blocks that are older than the trace and unknown
);

-- Beside each action, the columns of arena_rows that it fills.
CREATE TABLE arena_actions (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO arena_actions VALUES
    (0, 'free'), -- address; where the source has none, bytes
    (1, 'alloc'), -- address, bytes as charged, tag, stack; detail is the requested size
    (2, 'fail'), -- bytes, tag, stack; detail is the bytes free on the device
    (3, 'reserve'), -- a segment's address and bytes
    (4, 'release'), -- a segment's address
    (5, 'resize'), -- a segment's address and its new size in bytes
    (6, 'capacity'), -- bytes: the total that an opaque arena now reserves
    (7, 'reset'), -- frees every block and drops every checkpoint
    (8, 'checkpoint'), -- known by its own sequence
    (9, 'rollback'), -- detail is the checkpoint's sequence, NULL if that is older than the trace
    (10, 'defrag_begin'), -- tag is the strategy
    (11, 'move'), -- address is where the block was, detail where it is now
    (12, 'defrag_end'), -- detail is 1 if it succeeded, else 0
    (13, 'destroy'), -- a reset that also releases every segment; the arena may be used again
    (14, 'inherit'), -- as alloc, for a block older than the trace: live, but not counted
    (15, 'extent'), -- the block at address covers this many bytes, whatever it was charged
    (16, 'label'); -- the block at address gets this tag

CREATE TABLE arena_rows (
    track INTEGER REFERENCES track_rows, -- names the arena, its device, and the stream if known
    start_ns INTEGER,
    sequence INTEGER, -- 0, 1, 2… per arena; a gap is a lost event. NULL where the source has none
    action INTEGER REFERENCES arena_actions,
    address INTEGER, -- the 64 bits, read as signed
    bytes INTEGER,
    detail INTEGER, -- depends on the action
    tag INTEGER REFERENCES names,
    stack INTEGER REFERENCES names -- a frame per line, innermost first
);

CREATE VIEW arenas AS
SELECT a.id AS arena, n.text AS name, a.process, a.device, l.name AS layout, a.partial
FROM arena_identity_rows a
LEFT JOIN names n ON n.id = a.name
LEFT JOIN arena_layouts l ON l.id = a.layout;

CREATE VIEW arena_events AS
SELECT n.text AS name, e.start_ns, 0 AS duration_ns, t.process, t.thread, t.device, t.stream,
    t.arena, e.sequence, k.name AS action, e.address, e.bytes, tag.text AS tag,
    stack.text AS stack,
    CASE WHEN k.name IN ('alloc', 'inherit') THEN e.detail END AS requested_bytes,
    CASE k.name WHEN 'move' THEN e.detail END AS new_address,
    CASE k.name WHEN 'checkpoint' THEN e.sequence WHEN 'rollback' THEN e.detail END AS checkpoint,
    CASE k.name WHEN 'defrag_end' THEN e.detail END AS succeeded
FROM arena_rows e
LEFT JOIN track_rows t ON t.id = e.track
LEFT JOIN arena_identity_rows a ON a.id = t.arena
LEFT JOIN names n ON n.id = a.name
LEFT JOIN arena_actions k ON k.id = e.action
LEFT JOIN names tag ON tag.id = e.tag
LEFT JOIN names stack ON stack.id = e.stack;

-- A cycle that never ended has no duration, and has failed.
CREATE VIEW defrag_cycles AS
SELECT name, start_ns, CASE WHEN outcome IS NOT NULL THEN next_ns - start_ns END AS duration_ns,
    process, thread, device, arena, sequence, tag AS strategy, coalesce(outcome, 0) AS succeeded
FROM (
    SELECT *, lead(start_ns) OVER in_order AS next_ns, lead(succeeded) OVER in_order AS outcome
    FROM arena_events
    WHERE action IN ('defrag_begin', 'defrag_end')
    WINDOW in_order AS (PARTITION BY arena ORDER BY sequence, start_ns)
)
WHERE action = 'defrag_begin';
