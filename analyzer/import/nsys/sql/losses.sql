-- How many records the profiler says that it lost.
SELECT max(1, CAST(ltrim(substr(text, instr(text, 'dropped') + 7), ': ') AS INTEGER))
FROM DIAGNOSTIC_EVENT
WHERE text GLOB 'CUPTI dropped *' OR text GLOB 'Number of incomplete CUPTI events dropped: [1-9]*';
