-- A row for every launch of a graph.
CREATE VIEW graph_launches AS
SELECT n.text AS name, g.start_ns, g.duration_ns, t.process, t.thread, t.device, t.stream,
    g.correlation, s.name AS source, g.graph, g.launch_ns, g.operations
FROM graph_rows g
LEFT JOIN track_rows t ON t.id = g.track
LEFT JOIN names n ON n.id = g.name
LEFT JOIN graph_sources s ON s.id = g.source;
