-- Synchronizations, and (with no type) the records of the events that they wait for, in the order
-- of their calls. CUPTI reports a query of an event or stream as a synchronization too, and some
-- versions report the host's wait for a stream as that stream's wait for no event.
SELECT start, end, globalPid, deviceId, contextId, nullif(streamId, 0xFFFFFFFF), correlationId,
    iif(syncType = 2 AND eventId = 0xFFFFFFFF, 3, syncType), eventId, eventSyncId
FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION
WHERE syncType BETWEEN 1 AND 4 AND coalesce((globalPid >> 24 << 32) | correlationId, 0) NOT IN (
    SELECT coalesce((globalTid >> 24 << 32) | correlationId, -1)
    FROM CUPTI_ACTIVITY_KIND_RUNTIME
    WHERE nameId IN (SELECT id FROM StringIds WHERE value GLOB 'cu*Query*')
)
UNION ALL
SELECT NULL, NULL, globalPid, deviceId, contextId, streamId, correlationId, NULL, eventId,
    eventSyncId
FROM CUPTI_ACTIVITY_KIND_CUDA_EVENT
ORDER BY 3, 7;
