-- Memory kind 0 is pageable and 7 unknown. A memset has no copy kind.
SELECT start, end, globalPid, deviceId, contextId, streamId, nullif(correlationId, 0),
    nullif(graphNodeId >> 32, 0), nullif(graphNodeId, 0), coalesce(copyKind, 0), bytes,
    nullif(srcKind, 7) = 0 OR nullif(dstKind, 7) = 0
FROM CUPTI_ACTIVITY_KIND_MEMCPY
UNION ALL
SELECT start, end, globalPid, deviceId, contextId, streamId, nullif(correlationId, 0),
    nullif(graphNodeId >> 32, 0), nullif(graphNodeId, 0), NULL, bytes, 0
FROM CUPTI_ACTIVITY_KIND_MEMSET;
