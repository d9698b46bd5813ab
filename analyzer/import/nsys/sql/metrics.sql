-- A row of percentages per GPU and moment. Exports before 2024 hold the samples as JSON.
WITH wanted AS MATERIALIZED (
    SELECT typeId, metricId, figure
    FROM TARGET_INFO_GPU_METRICS JOIN metric_names
        ON metricName = name OR metricName GLOB name || ' [[]*%]'
),
samples AS (
    SELECT typeId, coalesce(timestamp, rawTimestamp) AS moment, figure, value
    FROM GPU_METRICS CROSS JOIN wanted USING (typeId, metricId)
    UNION ALL
    SELECT typeId, coalesce(timestamp, rawTimestamp), figure, CAST(field.value AS REAL)
    FROM GENERIC_EVENTS
    CROSS JOIN json_each(iif(json_valid(data), data, '{}')) field
    CROSS JOIN metric_names ON name = replace(replace(key, ' [Throughput %]', ''), ' [Ratio %]', '')
    WHERE NOT EXISTS (SELECT 1 FROM GPU_METRICS)
)
SELECT moment, typeId,
    max(value) FILTER (WHERE figure = 'sm'),
    max(value) FILTER (WHERE figure = 'read') + max(value) FILTER (WHERE figure = 'write'),
    max(value) FILTER (WHERE figure = 'hits'),
    max(value) FILTER (WHERE figure = 'lanes'),
    max(value) FILTER (WHERE figure = 'issue')
FROM samples
GROUP BY typeId, moment
ORDER BY typeId, moment;
