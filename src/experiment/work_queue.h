/* The work queue of one round: workers take requests and put responses, which one thread collects.
 */
#ifndef PLAN_EXPERIMENT_WORK_QUEUE_H
#define PLAN_EXPERIMENT_WORK_QUEUE_H

#include "experiment/context.h"

#include <pthread.h>

struct run_request {
    uint32_t set_index;
    uint32_t replication_index;
    const struct run_config *config;
};

/* Can be sent between processes as bytes; the receiver restores `next`, `request` and `groups`. */
struct run_response {
    struct run_response *next;
    struct run_request request;
    bool failed;
    struct error error;
    struct result result;
    struct probe_summary probe;
    struct group_results groups; /* owned */
};

/* Initialize with WORK_QUEUE_INITIALIZER(requests, count). */
struct work_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const struct run_request *requests;
    size_t count;
    size_t taken;
    size_t delivered;
    size_t collected;
    struct run_response *first;
    struct run_response *last;
    bool is_collector_blocked;
    bool out_of_memory; /* allocating a response failed */
};

#define WORK_QUEUE_INITIALIZER(requests, count)                                                    \
    {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, requests, count}

/* Returns an empty response for the next request, or null if none is left. Blocks while too many
 * responses are uncollected. */
struct run_response *work_queue_take(struct work_queue *queue);

/* Returns a filled `response` to `queue`. Every response that was taken must be returned. */
void work_queue_put_response(struct work_queue *queue, struct run_response *response);

/* Waits for at most `seconds`, and returns the list of responses, which the caller frees. Sets
 * `*last` if no more will follow. */
struct run_response *work_queue_collect(struct work_queue *queue, double seconds, bool *last);

/* While the collector waits for a lock, more responses may accumulate. */
void work_queue_set_collector_blocked(struct work_queue *queue, bool is_blocked);

/* Cancels the requests that no worker has taken. */
void work_queue_close(struct work_queue *queue);

#endif
