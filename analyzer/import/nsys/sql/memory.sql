-- Every event of every arena, an arena at a time. An arena is a kind of memory or a pool. A block
-- whose first event is its free is older than the capture, and is inherited at the start.
WITH usage AS (
    SELECT start, globalPid, streamId, correlationId, address, bytes, name,
        memoryOperationType = 1 AS is_free, localMemoryPoolSize AS pool_size,
        coalesce(nullif(localMemoryPoolAddress, 0), 0) AS pool,
        iif(memKind IN (0, 1), NULL, deviceId) AS device,
        CASE
            WHEN localMemoryPoolAddress THEN 'memory pool'
            WHEN importedMemoryPoolAddress THEN 'imported pool'
            WHEN memKind = 0 THEN 'pageable memory'
            WHEN memKind = 1 THEN 'pinned memory'
            WHEN memKind = 3 THEN 'arrays'
            WHEN memKind IN (4, 6) THEN 'managed memory'
            WHEN memKind = 5 THEN 'static memory'
            ELSE 'device heap'
        END AS arena
    FROM CUDA_GPU_MEMORY_USAGE_EVENTS
),
callers AS MATERIALIZED (
    SELECT globalTid >> 24 AS owner, correlationId AS call, globalTid AS caller
    FROM CUPTI_ACTIVITY_KIND_RUNTIME
    WHERE EXISTS (SELECT 1 FROM usage) AND correlationId IN (SELECT correlationId FROM usage)
    GROUP BY 1, 2
),
first_events AS (
    SELECT *, min(start * 2 + is_free) FROM usage GROUP BY globalPid, device, arena, pool, address
),
events AS (
    SELECT start, globalPid, device, arena, pool, 1 AS step, iif(is_free, 0, 1) AS action, address,
        bytes, name, streamId, caller, iif(pool, pool_size, NULL) AS capacity
    FROM usage LEFT JOIN callers ON owner = globalPid >> 24 AND call = correlationId
    UNION ALL
    SELECT min(0, start), globalPid, device, arena, pool, 0, 14, address, bytes, name, NULL, NULL,
        NULL
    FROM first_events WHERE is_free
    UNION ALL
    -- Operation 2 destroys a pool; type 2 is another process's.
    SELECT start, globalPid, deviceId, 'memory pool', address, iif(operationType = 1, 1, 2),
        iif(operationType = 2, 13, NULL), NULL, NULL, NULL, NULL, NULL,
        iif(operationType = 2, 0, localMemoryPoolSize)
    FROM CUDA_GPU_MEMORY_POOL_EVENTS WHERE poolType IS NOT 2
)
SELECT start, globalPid, device, arena, pool, action, address, bytes, name, streamId, caller,
    capacity
FROM events
ORDER BY globalPid, device, arena, pool, step > 0, start, step;
