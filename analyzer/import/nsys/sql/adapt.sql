-- For each stand-in of tables.sql that the export has: the statements that put a view of the real
-- table in its place, and a query for its number of rows.
SELECT printf('DROP TABLE temp."%w"; CREATE TEMP VIEW "%w" AS SELECT %s FROM main."%w"',
        wanted.name, wanted.name,
        (
            SELECT group_concat(printf('%s AS "%w"',
                iif(present.name IS NULL, 'NULL', printf('"%w"', present.name)), needed.name))
            FROM pragma_table_info(wanted.name, 'temp') needed
            LEFT JOIN pragma_table_info(wanted.name, 'main') present
                ON present.name = needed.name COLLATE NOCASE
        ),
        wanted.name),
    printf('SELECT max(rowid) FROM main."%w"', wanted.name)
FROM temp.sqlite_master wanted
JOIN main.sqlite_master actual ON actual.name = wanted.name COLLATE NOCASE
WHERE wanted.type = 'table' AND actual.type = 'table'
    AND wanted.name NOT IN ('seen_processes', 'metric_names');
