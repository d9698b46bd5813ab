-- Each process's CUDA device numbers that must change to name one GPU throughout the trace, and
-- (with a NULL pid) the number of each GPU as its metrics know it. CUDA's numbers are kept unless
-- processes disagree about them, as they do when each has its own CUDA_VISIBLE_DEVICES.
WITH pairs AS (
    SELECT pid, cudaId, gpuId FROM TARGET_INFO_CUDA_DEVICE WHERE gpuId IS NOT NULL
    UNION ALL
    SELECT NULL, cuDevice, id FROM TARGET_INFO_GPU
    WHERE cuDevice IS NOT NULL AND NOT EXISTS (SELECT 1 FROM TARGET_INFO_CUDA_DEVICE)
),
verdict AS (
    SELECT count(DISTINCT cudaId || '/' || gpuId)
            > min(count(DISTINCT cudaId), count(DISTINCT gpuId)) AS disagree,
        max(cudaId) + 1 AS first_unused
    FROM pairs
)
SELECT pid, cudaId, gpuId FROM pairs, verdict WHERE disagree AND pid IS NOT NULL
UNION ALL
SELECT NULL, gpuId, cudaId FROM pairs, verdict WHERE NOT disagree
UNION ALL
-- A GPU that no process could see must not take the number of one that was used.
SELECT NULL, id, first_unused + id FROM TARGET_INFO_GPU, verdict
WHERE NOT disagree AND id NOT IN (SELECT gpuId FROM pairs) AND id IN (SELECT cudaId FROM pairs);
