-- For the sqlite3 shell: prints each row that differs between a report (ours.csv) and `nsys stats`
-- (theirs.csv), which rounds to a tenth. It keeps some version suffixes, and has two rows for a call
-- that is listed twice; the longer is the outer call, and both are in its shares.
.import --csv ours.csv ours
.import --csv theirs.csv raw
CREATE TABLE listed (share REAL, total INT, count INT, mean REAL, median REAL, min INT, max INT, stddev REAL, name);
INSERT INTO listed SELECT * FROM raw;
UPDATE listed SET name = substr(name, 1, instr(name, '_v') - 1) WHERE name GLOB 'cu*_v[0-9]*';
CREATE TABLE theirs AS SELECT *, max(total) FROM listed GROUP BY name;

SELECT o.name, o.count, o.total, o.mean, o.median, o.min, o.max, o.stddev, t.*
FROM ours o LEFT JOIN theirs t ON t.name = o.name
WHERE (t.count = o.count AND t.total = o.total AND t.min = o.min AND t.max = o.max
    AND abs(t.mean - o.mean) < 0.051 AND abs(t.median - o.median) < 0.051 AND abs(t.stddev - o.stddev) < 0.051
    AND abs(t.share - 100 * o.share * (SELECT total(total) FROM ours) / (SELECT sum(total) FROM listed)) < 0.051
) IS NOT 1;
SELECT * FROM theirs WHERE name NOT IN (SELECT name FROM ours);
