-- A node's id holds its executable graph's in the upper 32 bits.
SELECT start, end, globalPid, deviceId, contextId, streamId, nullif(correlationId, 0),
    coalesce(nullif(graphId, 0), nullif(graphNodeId >> 32, 0)), nullif(graphNodeId, 0),
    coalesce(demangledName, shortName, mangledName), gridX, gridY, gridZ, blockX, blockY, blockZ,
    registersPerThread, staticSharedMemory + dynamicSharedMemory
FROM CUPTI_ACTIVITY_KIND_KERNEL;
