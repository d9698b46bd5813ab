-- A small made-up export in the form of Nsight Systems 2025: `sqlite3 export.sqlite <export.sql`.
-- Processes 10 and 20 each call their own GPU device 0, and their correlation ids collide. A global
-- id is (1 << 48) + (pid << 24) + thread.
PRAGMA synchronous = OFF;
BEGIN;
CREATE TEMP VIEW ids AS SELECT (1 << 48) + (10 << 24) AS a, (1 << 48) + (20 << 24) AS b;

CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'add(float *)'), (2, 'add'), (3, 'ncclDevKernel_AllReduce'),
    (4, 'cudaLaunchKernel_v7000'), (5, 'cudaMemcpy_v3020'), (6, 'cudaMemcpy'),
    (7, 'cudaGraphLaunch_v10000'), (8, 'cudaStreamSynchronize_v3020'), (9, 'cudaEventQuery_v3020'),
    (10, 'registered'), (11, 'python'), (12, 'cudaMalloc_v3020');

CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs INTEGER);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
CREATE TABLE ANALYSIS_DETAILS (duration INTEGER, startTime INTEGER, stopTime INTEGER);
INSERT INTO ANALYSIS_DETAILS VALUES (5000, 900000, 905000);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (globalVid INTEGER, name TEXT, value TEXT);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES (1 << 48, 'Hostname', 'node7');
CREATE TABLE PROCESSES (globalPid INTEGER, pid INTEGER, name TEXT);
INSERT INTO PROCESSES SELECT a, 10, 'train' FROM ids UNION ALL VALUES (99 << 24, 99, 'bystander');
CREATE TABLE MPI_RANKS (globalTid INTEGER, rank INTEGER);
INSERT INTO MPI_RANKS SELECT b + 20, 1 FROM ids;
CREATE TABLE ThreadNames (nameId INTEGER, globalTid INTEGER);
INSERT INTO ThreadNames SELECT 11, a + 10 FROM ids UNION ALL SELECT 11, b + 20 FROM ids;
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId INTEGER, cudaId INTEGER, pid INTEGER);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (0, 0, 10), (1, 0, 20);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
    start INTEGER, end INTEGER, globalTid INTEGER, correlationId INTEGER, nameId INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
SELECT column1, column2, iif(column3 = 10, a, b) + column3, column4, column5 FROM ids, (VALUES
    (5, 8, 10, 7, 12), (10, 60, 10, 1, 6), (11, 59, 10, 1, 5), (100, 110, 10, 2, 4),
    (300, 310, 10, 3, 7), (330, 420, 10, 4, 8), (430, 431, 10, 5, 9),
    (100, 120, 20, 2, 4), (300, 305, 20, 3, 7));

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, streamId INTEGER,
    correlationId INTEGER, globalPid INTEGER, demangledName INTEGER, shortName INTEGER,
    gridX INTEGER, gridY INTEGER, gridZ INTEGER, blockX INTEGER, blockY INTEGER, blockZ INTEGER,
    registersPerThread INTEGER, staticSharedMemory INTEGER, dynamicSharedMemory INTEGER,
    graphNodeId INTEGER, graphId INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
SELECT column1, column2, 0, 1, 7, column4, iif(column3 = 10, a, b), column5, 2, 4, 1, 1, 256, 1, 1,
    32, 64, 16, column6, column6 >> 32
FROM ids, (VALUES
    (120, 220, 10, 2, 1, NULL), (320, 350, 10, 3, 1, 2 << 32), (360, 400, 10, 3, 1, (2 << 32) + 1),
    (130, 200, 20, 2, 3, NULL));

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, streamId INTEGER,
    correlationId INTEGER, globalPid INTEGER, bytes INTEGER, copyKind INTEGER, srcKind INTEGER,
    dstKind INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT 20, 50, 0, 1, 7, 1, a, 3000, 1, 0, 2 FROM ids;
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, streamId INTEGER,
    correlationId INTEGER, globalPid INTEGER, bytes INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET SELECT 210, 230, 0, 1, 8, 6, a, 64 FROM ids;

-- The device launched the last two itself, so no call owns them.
CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, streamId INTEGER,
    correlationId INTEGER, globalPid INTEGER, graphId INTEGER, graphExecId INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE
SELECT column1, column2, 0, 1, 7, column3, b, 4, 5
FROM ids, (VALUES (310, 330, 3), (340, 350, 0), (360, 370, 0));

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (
    deviceId INTEGER, contextId INTEGER, streamId INTEGER, correlationId INTEGER,
    globalPid INTEGER, eventId INTEGER, eventSyncId INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT SELECT 0, 1, 8, 8, a, 77, 1 FROM ids;
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, streamId INTEGER,
    correlationId INTEGER, globalPid INTEGER, syncType INTEGER, eventId INTEGER, eventSyncId INTEGER
);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION
SELECT column1, column2, 0, 1, 7, column3, a, column4, 77, 1
FROM ids, (VALUES (331, 419, 4, 3), (430, 431, 5, 1), (440, 441, 9, 2));

-- 59 is push and pop, 60 start and end, 34 a mark, 75 a domain, and 39 a thread's name.
CREATE TABLE NVTX_EVENTS (
    start INTEGER, end INTEGER, eventType INTEGER, text TEXT, textId INTEGER, globalTid INTEGER,
    domainId INTEGER
);
INSERT INTO NVTX_EVENTS
SELECT column1, column2, column3, column4, column5, a + 10, column6 FROM ids, (VALUES
    (90, 115, 59, 'inner', NULL, 0), (90, 425, 59, 'step', NULL, 0), (0, NULL, 75, 'NCCL', NULL, 1),
    (95, 99, 59, NULL, 10, 1), (50, 500, 60, 'request', NULL, 0), (70, NULL, 34, 'ready', NULL, 0),
    (600, NULL, 59, 'open', NULL, 0), (610, 905000, 59, 'cut off', NULL, 0),
    (1, NULL, 39, 'trainer', NULL, 0));

-- The first block that is freed is older than the capture.
CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (
    start INTEGER, globalPid INTEGER, deviceId INTEGER, correlationId INTEGER, address INTEGER,
    bytes INTEGER, memKind INTEGER, memoryOperationType INTEGER, localMemoryPoolAddress INTEGER,
    localMemoryPoolSize INTEGER
);
INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS
SELECT column1, a, 0, 7, column2, column3, column4, column5, column6, column7 FROM ids, (VALUES
    (6, 4096, 3000, 2, 0, NULL, NULL), (7, 9000, 500, 2, 1, NULL, NULL),
    (8, 20000, 64, 1, 0, NULL, NULL), (9, 65536, 256, 2, 0, 65536, 2048),
    (450, 65536, 256, 2, 1, 65536, 2048));

CREATE TABLE TARGET_INFO_GPU_METRICS (typeId INTEGER, metricId INTEGER, metricName TEXT);
INSERT INTO TARGET_INFO_GPU_METRICS VALUES (256, 1, 'SMs Active [Throughput %]'),
    (256, 2, 'DRAM Read Bandwidth [Throughput %]'), (256, 3, 'DRAM Write Bandwidth [Throughput %]');
CREATE TABLE GPU_METRICS (timestamp INTEGER, typeId INTEGER, metricId INTEGER, value INTEGER);
INSERT INTO GPU_METRICS VALUES (-100, 256, 1, 20), (-100, 256, 2, 10), (-100, 256, 3, 0),
    (0, 256, 1, 80), (0, 256, 2, 30), (0, 256, 3, 20);
COMMIT;
