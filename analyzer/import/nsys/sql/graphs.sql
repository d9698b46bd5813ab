-- A launch that the device itself made has the correlation id 0.
SELECT start, end, globalPid, deviceId, contextId, streamId, nullif(correlationId, 0),
    coalesce(nullif(graphExecId, 0), graphId)
FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
