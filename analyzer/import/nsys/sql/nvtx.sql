-- Ranges and marks, each thread's and domain's together, with parents before their children.
--
-- A range that was still open has no end. Some versions instead end it at the capture's stop by the
-- system clock, or give it one reading of that clock for both start and end. An export
-- made with --ts-normalize has the wall clock added to every time.
WITH capture AS MATERIALIZED (
    SELECT min(startTime) AS opened, max(stopTime) AS closed, max(duration) AS length,
        iif(min(startTime) > 1e18, (SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME), 0) AS zero
    FROM ANALYSIS_DETAILS
),
domains AS MATERIALIZED (
    SELECT globalTid >> 24 AS owner, domainId AS id,
        coalesce(text, (SELECT value FROM StringIds WHERE id = textId)) AS name
    FROM NVTX_EVENTS WHERE eventType = 75 GROUP BY 1, 2
),
events AS (
    SELECT *, start = end AND start > length AND start BETWEEN opened AND closed AS is_raw
    FROM NVTX_EVENTS CROSS JOIN capture
    WHERE eventType IN (34, 59, 60, 65, 70, 71)
)
SELECT iif(is_raw, start - opened + zero, start) AS since,
    iif(is_raw OR end = closed, NULL, end) AS until, globalTid,
    CASE WHEN eventType IN (59, 70) THEN 1 WHEN eventType IN (60, 71) THEN 2 ELSE 0 END AS kind,
    coalesce(domains.name, 'domain ' || nullif(domainId, 0)) AS domain, text, textId
FROM events
LEFT JOIN domains ON domainId != 0 AND owner = globalTid >> 24 AND id = domainId
ORDER BY globalTid, domainId, kind, since, until DESC NULLS FIRST;
