-- The environment is that of the command that nsys launched, so its rank is believed only for a
-- process that is alone, or alone in using a GPU.
WITH launchers (preference, rank_variable, size_variable) AS (
    VALUES (1, 'RANK', 'WORLD_SIZE'), (2, 'OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'),
        (3, 'PMI_RANK', 'PMI_SIZE'), (4, 'SLURM_PROCID', 'SLURM_NTASKS')
),
numbers AS (
    SELECT substr(value, 1, instr(value, '=') - 1) AS variable,
        trim(substr(value, instr(value, '=') + 1), '"') AS number
    FROM META_DATA_CAPTURE
    WHERE name LIKE '%ENVIRONMENT_VARIABLE' AND number GLOB '[0-9]*' AND number NOT GLOB '*[^0-9]*'
),
job AS MATERIALIZED (
    SELECT CAST(r.number AS INTEGER) AS rank, CAST(s.number AS INTEGER) AS size
    FROM launchers
    JOIN numbers r ON r.variable = rank_variable
    LEFT JOIN numbers s ON s.variable = size_variable
    ORDER BY preference LIMIT 1
),
ranks AS MATERIALIZED (
    SELECT owner, min(rank) AS rank FROM (
        SELECT globalTid >> 24 AS owner, rank FROM MPI_RANKS
        UNION ALL
        SELECT globalTid >> 24, CAST(substr(text, 10) AS INTEGER) FROM NVTX_EVENTS
        WHERE eventType = 39 AND text GLOB 'MPI Rank [0-9]*'
    )
    GROUP BY owner
),
programs AS MATERIALIZED (SELECT globalPid >> 24 AS owner, name FROM PROCESSES GROUP BY 1),
hosts AS MATERIALIZED (
    SELECT globalVid >> 48 AS machine, value FROM TARGET_INFO_SYSTEM_ENV
    WHERE lower(name) = 'hostname' GROUP BY 1
)
SELECT process, key & 0xFFFFFF, programs.name,
    coalesce(hosts.value, (SELECT value FROM hosts WHERE (SELECT count(*) FROM hosts) = 1)),
    coalesce(ranks.rank, job.rank), iif(ranks.rank != job.rank, NULL, job.size)
FROM seen_processes
LEFT JOIN programs ON programs.owner = key
LEFT JOIN ranks ON ranks.owner = key
LEFT JOIN hosts ON machine = key >> 24
LEFT JOIN job ON (SELECT count(*) FROM seen_processes) = 1
    OR (uses_gpu AND (SELECT sum(uses_gpu) FROM seen_processes) = 1);
