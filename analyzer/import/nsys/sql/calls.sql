-- Both runtime and driver calls. The export lists each thread's in the order that they were made.
SELECT start, end, globalTid, nullif(correlationId, 0), nameId FROM CUPTI_ACTIVITY_KIND_RUNTIME;
