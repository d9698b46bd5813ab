-- One row for every launch of a graph, whether the program timed it, a profiler recorded it as a
-- whole or node by node, or several of these. A profiler's times are preferred, and `source` says
-- whose they are. Where nothing identifies the graph, launches with the same sequence of kernels and
-- shapes share a name. The reports get the same rows faster from lua/warplog/graphs.lua.
CREATE VIEW graph_launches AS
WITH calls AS MATERIALIZED (
    SELECT t.process, c.correlation, t.thread, min(c.start_ns) AS start_ns
    FROM call_rows c LEFT JOIN track_rows t ON t.id = c.track
    WHERE c.name IN (SELECT id FROM names WHERE text GLOB '*GraphLaunch*')
    GROUP BY 1, 2
),
nodes AS MATERIALIZED (
    SELECT w.*, t.process
    FROM (
        SELECT track, start_ns, duration_ns, correlation, graph, name, shape, 1 AS is_kernel
        FROM kernel_rows
        UNION ALL
        SELECT track, start_ns, duration_ns, correlation, graph, name, NULL, 0 FROM copy_rows
    ) w
    LEFT JOIN track_rows t ON t.id = w.track
    LEFT JOIN calls c ON c.process = t.process AND c.correlation = w.correlation
    WHERE w.correlation NOT NULL AND (w.graph NOT NULL OR c.correlation NOT NULL)
),
signatures AS (
    SELECT process, correlation, sum(mixed * mixed % 2147483629) AS signature
    FROM (
        SELECT process, correlation, (coalesce(name, 0) * 1103515245 + coalesce(shape, 0) * 742938285
            + row_number() OVER in_order * 950706376) % 2147483647 AS mixed
        FROM nodes WHERE is_kernel AND graph IS NULL
        WINDOW in_order AS (PARTITION BY process, correlation ORDER BY start_ns, name)
    )
    GROUP BY 1, 2
),
parts AS (
    SELECT track, correlation, NULL AS alone, 'nodes' AS source, start_ns, duration_ns, graph,
        is_kernel, NULL AS name, NULL AS launch_ns, NULL AS operations
    FROM nodes
    UNION ALL
    SELECT g.track, g.correlation, iif(g.correlation IS NULL, g.rowid, NULL), s.name, g.start_ns,
        g.duration_ns, g.graph, NULL, g.name, g.launch_ns, g.operations
    FROM graph_rows g LEFT JOIN graph_sources s ON s.id = g.source
),
merged AS (
    SELECT t.process, p.correlation, min(t.device) AS device, min(t.stream) AS stream,
        min(iif(source = 'nodes', NULL, t.thread)) AS thread, min(name) AS name, min(graph) AS graph,
        min(launch_ns) AS launch_ns, coalesce(min(operations), sum(is_kernel)) AS operations,
        max(source) FILTER (WHERE source <> 'program') AS traced_source,
        min(start_ns) FILTER (WHERE source <> 'program') AS traced_start,
        max(start_ns + duration_ns) FILTER (WHERE source <> 'program') AS traced_end,
        min(start_ns + duration_ns NOT NULL) FILTER (WHERE source <> 'program') AS is_traced,
        min(start_ns) FILTER (WHERE source = 'program') AS own_start,
        min(duration_ns) FILTER (WHERE source = 'program') AS own_duration
    FROM parts p LEFT JOIN track_rows t ON t.id = p.track
    GROUP BY t.process, p.correlation, p.alone
),
launches AS MATERIALIZED (
    SELECT m.*, iif(name IS NULL AND graph IS NULL, signature, NULL) AS signature,
        iif(is_traced, traced_start, coalesce(own_start, traced_start)) AS start_ns
    FROM merged m LEFT JOIN signatures USING (process, correlation)
),
unnamed AS (
    SELECT signature, row_number() OVER (ORDER BY min(start_ns), signature) AS number
    FROM launches WHERE signature NOT NULL GROUP BY signature
)
SELECT coalesce(n.text, 'graph ' || l.graph, 'unnamed graph' || coalesce(' ' || number, '')) AS name,
    l.start_ns, iif(is_traced, traced_end - traced_start, own_duration) AS duration_ns, l.process,
    coalesce(c.thread, l.thread) AS thread, l.device, l.stream, l.correlation,
    iif(is_traced OR own_start IS NULL, coalesce(traced_source, 'program'), 'program') AS source,
    l.graph, coalesce(c.start_ns, l.launch_ns) AS launch_ns, l.operations
FROM launches l
LEFT JOIN calls c ON c.process = l.process AND c.correlation = l.correlation
LEFT JOIN unnamed u ON u.signature = l.signature
LEFT JOIN names n ON n.id = l.name;
