-- The wall clock at time 0.
SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME LIMIT 1;
