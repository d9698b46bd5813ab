-- The tables and columns of an Nsight Systems export that are read. Exports leave out empty tables,
-- and columns come and go between versions, so each table here stands in for a missing one or is
-- replaced by a view in which missing columns are NULL (adapt.sql).
--
-- A global id holds a thread in bits 0 to 23, a pid in bits 24 to 47, and its machine above.
CREATE TEMP TABLE StringIds (id, value);
CREATE TEMP TABLE PROCESSES (globalPid, name);
CREATE TEMP TABLE ThreadNames (globalTid, nameId);
CREATE TEMP TABLE MPI_RANKS (globalTid, rank);
CREATE TEMP TABLE META_DATA_CAPTURE (name, value);
CREATE TEMP TABLE ANALYSIS_DETAILS (duration, startTime, stopTime);
CREATE TEMP TABLE DIAGNOSTIC_EVENT (text);
CREATE TEMP TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
CREATE TEMP TABLE TARGET_INFO_SYSTEM_ENV (globalVid, name, value);
CREATE TEMP TABLE TARGET_INFO_GPU (id, cuDevice);
CREATE TEMP TABLE TARGET_INFO_CUDA_DEVICE (pid, cudaId, gpuId);
CREATE TEMP TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);
CREATE TEMP TABLE GPU_METRICS (timestamp, rawTimestamp, typeId, metricId, value);
CREATE TEMP TABLE GENERIC_EVENTS (timestamp, rawTimestamp, typeId, data);
CREATE TEMP TABLE NVTX_EVENTS (start, end, eventType, globalTid, domainId, text, textId);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_KERNEL (
    start, end, globalPid, deviceId, contextId, streamId, correlationId, graphId, graphNodeId,
    demangledName, shortName, mangledName, gridX, gridY, gridZ, blockX, blockY, blockZ,
    registersPerThread, staticSharedMemory, dynamicSharedMemory
);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
    start, end, globalPid, deviceId, contextId, streamId, correlationId, graphNodeId, bytes,
    copyKind, srcKind, dstKind
);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_MEMSET (
    start, end, globalPid, deviceId, contextId, streamId, correlationId, graphNodeId, bytes
);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (
    start, end, globalPid, deviceId, contextId, streamId, correlationId, graphId, graphExecId
);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (
    start, end, globalPid, deviceId, contextId, streamId, correlationId, syncType, eventId,
    eventSyncId
);
CREATE TEMP TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (
    globalPid, deviceId, contextId, streamId, correlationId, eventId, eventSyncId
);
CREATE TEMP TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (
    start, globalPid, deviceId, streamId, correlationId, address, bytes, memKind,
    memoryOperationType, name, localMemoryPoolAddress, localMemoryPoolSize,
    importedMemoryPoolAddress
);
CREATE TEMP TABLE CUDA_GPU_MEMORY_POOL_EVENTS (
    start, globalPid, deviceId, address, operationType, poolType, localMemoryPoolSize
);

-- The processes that have events, by global id without the thread.
CREATE TEMP TABLE seen_processes (key INTEGER PRIMARY KEY, process, uses_gpu);

-- What the figures of hardware_rows are called in the metric sets of different GPUs and versions.
-- Exports add the unit in brackets since 2024.
CREATE TEMP TABLE metric_names (name TEXT PRIMARY KEY, figure);
INSERT INTO metric_names VALUES
    ('SM Active', 'sm'), ('SMs Active', 'sm'),
    ('SM Issue', 'issue'), ('SM Issue Active', 'issue'),
    ('DRAM Read Bandwidth', 'read'), ('DRAM Write Bandwidth', 'write'),
    ('DRAM Read Throughput', 'read'), ('DRAM Write Throughput', 'write'),
    ('GPU Memory Read Bandwidth', 'read'), ('GPU Memory Write Bandwidth', 'write'),
    ('VRAM Read Bandwidth', 'read'), ('VRAM Write Bandwidth', 'write'),
    ('L2 Hit Rate', 'hits'), ('L2 Sector Hit Rate', 'hits'), ('VidL2 Sector Hit-Rate', 'hits'),
    ('Active Threads Per Warp [Coherence]', 'lanes');
