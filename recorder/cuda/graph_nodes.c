/* Ranges that are open while a graph is captured don't recur when it is launched. The collector
 * notes them as each node is made, and the copies that run are traced back to that node. */
#include "recorder/cuda/capture.h"

/* Of the copies that exist now. */
static map origins;

static int64_t node_id(CUgraphNode node) {
    uint64_t id = 0;
    return node != NULL && cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? (int64_t)id
                                                                            : CELL_NULL;
}

static int64_t inherit_origin(int64_t copy, int64_t original) {
    pthread_mutex_lock(&capture.lock);
    const int64_t *known = map_find(&origins, original);
    int64_t origin = known ? *known : original;
    remember(&origins, (uint64_t)copy, origin);
    pthread_mutex_unlock(&capture.lock);
    return origin;
}

void graph_node_changed(CUpti_CallbackId change, const CUpti_GraphData *graph) {
    int64_t node = node_id(graph->node);
    int64_t origin =
        change == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED ? node_id(graph->originalNode) : node;
    if (node == CELL_NULL || origin == CELL_NULL) {
        return;
    }
    if (change == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
        pthread_mutex_lock(&capture.lock);
        map_remove(&origins, node, NULL);
        pthread_mutex_unlock(&capture.lock);
        return;
    }
    /* A copy is announced as created, and then as cloned. The later row replaces the earlier. */
    graph_node_row row = {.node = node,
                          .origin = origin == node ? node : inherit_origin(node, origin)};
    emit_gpu_row(TABLE_GRAPH_NODE_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, THIS_THREAD);
}
