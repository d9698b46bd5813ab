-- The system's names, then those given through NVTX, which replace them.
SELECT globalTid, (SELECT value FROM StringIds WHERE id = nameId) FROM ThreadNames
WHERE globalTid >> 24 IN (SELECT key FROM seen_processes)
UNION ALL
SELECT globalTid, coalesce(text, (SELECT value FROM StringIds WHERE id = textId)) FROM NVTX_EVENTS
WHERE eventType = 39 AND globalTid >> 24 IN (SELECT key FROM seen_processes);
