SELECT start, end, globalPid, deviceId, contextId, streamId, correlationId,
    coalesce(nullif(graphExecId, 0), graphId)
FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
