/* Divides a task into the pieces that are placed on hosts. */
#ifndef PLAN_SCHED_CLUSTER_REQUEST_H
#define PLAN_SCHED_CLUSTER_REQUEST_H

#include "model/workload.h"
#include "sched/cluster/resources.h"

/* A job with a node count has a piece for each node. A batch job without one has a piece for each
 * core, or for each GPU if it has any. Any other task is one piece, as is every task of a pool. */
static inline struct request make_request(const struct workload *workload, uint32_t task,
                                          bool is_pooled) {
    const struct tasks *tasks = &workload->tasks;
    const uint32_t node_count = tasks->node_count ? tasks->node_count[task] : 0;
    struct request request = {tasks->millicores[task], tasks->memory_mib[task],
                              tasks->milligpus ? tasks->milligpus[task] : 0, 1};
    if (!is_pooled && (node_count > 1 || (!node_count && workload->is_batch_log))) {
        const uint32_t count = node_count ? node_count
                               : request.milligpus
                                   ? divide_rounding_up(request.milligpus, GPU_MILLI)
                                   : divide_rounding_up(request.millicores, CORE_MILLI);
        if (count > 1)
            request = (struct request){divide_rounding_up(request.millicores, count),
                                       divide_rounding_up(request.memory_mib, count),
                                       divide_rounding_up(request.milligpus, count), count,
                                       .is_divisible = !node_count};
    }
    /* Only a request for less than one GPU can share a device. */
    if (request.milligpus > GPU_MILLI || request.is_divisible)
        request.milligpus = divide_rounding_up(request.milligpus, GPU_MILLI) * (uint32_t)GPU_MILLI;
    return request;
}

#endif
